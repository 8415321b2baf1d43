package settlement

import (
	"context"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

// watchAwaited returns a sweep for rows that a statement listed before orderd had them. Each round
// looks at the next few, so its cost does not grow with their number.
func (s *Service) watchAwaited() func(context.Context) error {
	var after int64
	return func(ctx context.Context) error {
		var awaited []Difference
		if err := s.DB.Read(ctx).Where("awaited = ? AND id > ?", true, after).Order("id").Limit(keysPerQuery).Find(&awaited).Error; err != nil {
			return err
		}
		after = 0
		if len(awaited) == keysPerQuery {
			after = awaited[len(awaited)-1].ID
		}
		for name, gateway := range s.Providers {
			var own []Difference
			var rows []statement.Row
			for _, d := range awaited {
				if d.Gateway == name {
					own, rows = append(own, d), append(rows, d.row())
				}
			}
			if len(own) == 0 {
				continue
			}
			records, err := lookUp(s.DB.Read(ctx), name, rows)
			if err != nil {
				return err
			}
			for _, d := range own {
				r, arrived := records.of(d.row())
				if d.Type.IsCorrection() {
					arrived = records.show(d.row())
				} else {
					d.describe(r, gateway.Traits())
				}
				if !arrived {
					continue
				}
				if err := s.DB.Tx(ctx, d.arrive); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// arrive does for a record that came late what the run would have done: it enters the fee and
// compares the amount.
func (d Difference) arrive(tx *db.Tx) error {
	taken := tx.Model(&Difference{}).Where("id = ? AND awaited = ?", d.ID, true).Update("awaited", false)
	if taken.Error != nil {
		return taken.Error
	}
	if taken.RowsAffected == 0 {
		return nil // Another instance was first.
	}
	if _, err := cases.Clear(tx, d.CaseNo, "The "+nouns[d.Type]+" is on record now."); err != nil {
		return err
	}
	d.Awaited = false
	d.Healed = d.Type.IsCorrection() || d.Here == d.Listed
	if !d.Healed {
		d.Kind = AmountDiffers
		if err := d.openCase(tx); err != nil {
			return err
		}
	}
	if err := tx.Select("*").Updates(&d).Error; err != nil {
		return err
	}
	if d.Type.IsCorrection() {
		return nil
	}
	return putEntries(tx, []entry{{d.Type, d.RecordID, d.SettlementID, d.Fee.Amount, d.Fee.Currency}})
}
