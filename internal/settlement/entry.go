package settlement

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

const (
	entriesPerTx     = 5000
	entriesPerInsert = 500
)

// entry says that a day's statement lists a record, and with what fee.
type entry struct {
	Type         statement.Type `gorm:"primaryKey"`
	RecordID     int64          `gorm:"primaryKey;autoIncrement:false"`
	SettlementID int64          `gorm:"primaryKey;autoIncrement:false"`
	Fee          int64
	FeeCurrency  string
}

func (entry) TableName() string { return "settlement_entries" }

func putEntries(tx *db.Tx, entries []entry) error {
	keepLatest := clause.OnConflict{
		Columns:   []clause.Column{{Name: "type"}, {Name: "record_id"}, {Name: "settlement_id"}},
		DoUpdates: clause.AssignmentColumns([]string{"fee", "fee_currency"}),
	}
	return tx.Clauses(keepLatest).CreateInBatches(entries, entriesPerInsert).Error
}

// listing is where a record is listed.
type listing struct {
	RecordID    int64
	Date        string
	Fee         int64
	FeeCurrency string
}

// listings returns, by record, the earliest day that lists it.
func listings(q *gorm.DB, typ statement.Type, ids []int64) (map[int64]listing, error) {
	var rows []listing
	err := q.Table(db.UsingIndex(q, "settlement_entries", "PRIMARY")).
		Select("record_id, fee, fee_currency, (SELECT date FROM settlements WHERE id = settlement_id) AS date").
		Where("type = ? AND record_id IN ?", typ, ids).Find(&rows).Error
	byRecord := map[int64]listing{}
	for _, row := range rows {
		if first, ok := byRecord[row.RecordID]; !ok || row.Date < first.Date {
			byRecord[row.RecordID] = row
		}
	}
	return byRecord, err
}

// storeEntries brings the day's entries in line with its statement. Running a day again writes
// only what changed, so a run that a crash cut short is taken up where it stopped.
func (c *comparison) storeEntries(ctx context.Context) error {
	var done int64
	for _, b := range books {
		if err := c.pruneEntries(ctx, b.typ); err != nil {
			return err
		}
		for chunk := range slices.Chunk(sortedRecords(c.records).of(b.typ), entriesPerTx) {
			var entries []entry
			for _, r := range chunk {
				if r.line != 0 && !r.entered {
					entries = append(entries, entry{b.typ, r.id, c.day.ID, r.fee, r.feeCurrency.String()})
				}
			}
			if len(entries) > 0 {
				if err := c.claim.tx(ctx, func(tx *db.Tx) error { return putEntries(tx, entries) }); err != nil {
					return err
				}
			}
			done += int64(len(chunk))
			c.progress(StageSave, done, int64(len(c.records)))
		}
	}
	return nil
}

// pruneEntries removes what an earlier statement of the day listed and this one does not.
func (c *comparison) pruneEntries(ctx context.Context, typ statement.Type) error {
	for after := int64(0); ; {
		var stored []entry
		q := c.DB.Read(ctx)
		err := q.Table(db.UsingIndex(q, "settlement_entries", "ix_entries_settlement")).
			Where("settlement_id = ? AND type = ? AND record_id > ?", c.day.ID, typ, after).
			Order("record_id").Limit(entriesPerTx).Find(&stored).Error
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			return nil
		}
		var stale []int64
		for _, e := range stored {
			if r := sortedRecords(c.records).find(typ, e.RecordID); r != nil && r.line != 0 {
				r.entered = r.fee == e.Fee && r.feeCurrency == codeOf(e.FeeCurrency)
			} else {
				stale = append(stale, e.RecordID)
			}
			after = e.RecordID
		}
		for ids := range slices.Chunk(stale, keysPerQuery) {
			err := c.claim.tx(ctx, func(tx *db.Tx) error {
				return tx.Where("type = ? AND record_id IN ? AND settlement_id = ?", typ, ids, c.day.ID).Delete(&entry{}).Error
			})
			if err != nil {
				return err
			}
		}
	}
}
