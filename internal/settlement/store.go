package settlement

import (
	"cmp"
	"context"
	"slices"
	"time"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/settlement/statement"
)

const casesPerTx = 100

// store writes what the comparison found. The day reads as unsettled until all of it is there.
func (c *comparison) store(ctx context.Context, healed []statement.Row) (report Report, err error) {
	if c.isWrongStatement() {
		return c.storeWrongStatement(ctx)
	}
	c.gather(healed)
	err = c.claim.tx(ctx, func(tx *db.Tx) (err error) {
		c.day, err = changeDay(tx, c.Gateway, c.Date, func(d *Day) {
			d.Status = Unsettled
			d.Final = false
			d.LastError = "a run began to save its results and has not finished"
		})
		return err
	})
	if err != nil {
		return report, err
	}
	for _, step := range []func(context.Context) error{c.storeEntries, c.storeDifferences, c.storeFailures, c.clearListed, c.finish} {
		if err := step(ctx); err != nil {
			return report, err
		}
	}
	err = c.day.countOpenCases(ctx, c.DB)
	return Report{c.day, db.List[Difference]{Rows: c.differences}}, err
}

// gather puts all differences into one list, in the order of the statement; unlisted ones come last.
func (c *comparison) gather(healed []statement.Row) {
	c.differences = slices.Grow(c.differences, len(c.missing)+len(healed))
	for _, row := range c.missing {
		d := c.listing(MissingHere, 0, row)
		d.Awaited = canBeRecorded(row)
		d.Doubt = c.doubts[namesOf(row)[0]]
		c.differences = append(c.differences, d)
	}
	for _, row := range healed {
		d := c.listing(MissingHere, 0, row)
		d.Healed = true
		c.differences = append(c.differences, d)
		if !row.Type.IsCorrection() {
			c.matched = max(0, c.matched-1)
		}
	}
	c.missing = nil
	slices.SortStableFunc(c.differences, func(a, b Difference) int { return cmp.Compare(uint(a.Line-1), uint(b.Line-1)) })
}

// storeDifferences adds this run's differences, and only then retires those of earlier runs.
func (c *comparison) storeDifferences(ctx context.Context) error {
	// The earlier ones are listed first, since a new row need not have a higher id.
	var earlierIDs []int64
	if err := c.DB.Read(ctx).Model(&Difference{}).Where("settlement_id = ?", c.day.ID).Pluck("id", &earlierIDs).Error; err != nil {
		return err
	}
	var done int64
	for chunk := range slices.Chunk(c.differences, casesPerTx) {
		err := c.claim.tx(ctx, func(tx *db.Tx) error {
			for i := range chunk {
				d := &chunk[i]
				d.ID = 0
				d.SettlementID = c.day.ID
				if d.Healed {
					continue
				}
				if err := d.openCase(tx); err != nil {
					return err
				}
			}
			return tx.Create(chunk).Error
		})
		if err != nil {
			return err
		}
		done += int64(len(chunk))
		c.progress(StageCases, done, int64(len(c.differences)))
	}
	for ids := range slices.Chunk(earlierIDs, casesPerTx) {
		if err := c.claim.tx(ctx, func(tx *db.Tx) error { return c.retire(tx, ids) }); err != nil {
			return err
		}
	}
	// A report's next page goes on by id.
	slices.SortFunc(c.differences, func(a, b Difference) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

// retire deletes differences of an earlier run, and clears the cases of those that are gone.
func (c *comparison) retire(tx *db.Tx, ids []int64) error {
	var earlier []Difference
	if err := tx.Where("id IN ?", ids).Find(&earlier).Error; err != nil {
		return err
	}
	if err := tx.Delete(&Difference{}, ids).Error; err != nil {
		return err
	}
	var caseNos []string
	for _, d := range earlier {
		// An unlisted record may only have left this day's window. Its case clears when it is listed.
		unlisted := d.Kind == MissingAtGateway && d.Type != wholeDay
		if d.CaseNo != "" && !unlisted {
			caseNos = append(caseNos, d.CaseNo)
		}
	}
	// What another day's statement lists can still be missing here; any other cause is gone for both days.
	var standing []string
	err := tx.Model(&Difference{}).Where("case_no IN ?", caseNos).
		Where("+settlement_id = ? OR +awaited", c.day.ID).Pluck("case_no", &standing).Error
	if err != nil {
		return err
	}
	for _, caseNo := range caseNos {
		if !slices.Contains(standing, caseNo) {
			if _, err := cases.Clear(tx, caseNo, "A later run of "+c.Date+" no longer finds this difference."); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearListed closes the cases of records that were on no statement, and that this statement lists.
func (c *comparison) clearListed(ctx context.Context) error {
	for after := int64(0); ; {
		var open []cases.Case
		err := c.DB.Read(ctx).Select("id, case_no, pay_no, refund_no").
			Where("kind = ? AND status = ? AND gateway = ? AND id > ?", MissingAtGateway, cases.StatusOpen, c.Gateway, after).
			Order("id").Limit(keysPerQuery).Find(&open).Error
		if err != nil {
			return err
		}
		if len(open) == 0 {
			return nil
		}
		after = open[len(open)-1].ID
		rows := make([]statement.Row, len(open))
		for i, unlisted := range open {
			rows[i] = statement.Row{Type: statement.Payment, PayNo: unlisted.PayNo, RefundNo: unlisted.RefundNo, GatewayRefundNo: unlisted.RefundNo}
			if unlisted.RefundNo != "" {
				rows[i].Type = statement.Refund
			}
		}
		records, err := lookUp(c.DB.Read(ctx), c.Gateway, rows)
		if err != nil {
			return err
		}
		for i, row := range rows {
			b, _ := records.of(row)
			if r := sortedRecords(c.records).find(b.typ, b.id); r == nil || r.line == 0 {
				continue
			}
			err := c.claim.tx(ctx, func(tx *db.Tx) error {
				_, err := cases.Clear(tx, open[i].CaseNo, "The statement of "+c.Date+" lists it.")
				return err
			})
			if err != nil {
				return err
			}
		}
	}
}

func (c *comparison) finish(ctx context.Context) error {
	return c.claim.tx(ctx, func(tx *db.Tx) (err error) {
		c.day, err = changeDay(tx, c.Gateway, c.Date, func(d *Day) {
			c.stamp(d, tx.Now)
			d.Status = Balanced
			if len(c.differences) > 0 {
				d.Status = HasDifferences
			}
			d.Final = !c.began.Before(c.end)
			d.Matched = c.matched
			d.Differences = int64(len(c.differences))
			d.Carried = int64(len(c.carried))
			d.ForeignRows = c.foreign
			d.Totals = c.totals.list()
		})
		if err == nil {
			_, err = cases.Clear(tx, cases.No(CaseUnsettled, c.Gateway, c.Date), "The day is settled.")
		}
		return err
	})
}

// stamp notes on the day who ran it last, when, and from what.
func (r *run) stamp(d *Day, now time.Time) {
	d.Source = FromFile
	if r.fetched {
		d.Source = FromGateway
	}
	d.Runs++
	d.Actor = r.Actor
	d.LastError = ""
	d.SettledAt = &now
}
