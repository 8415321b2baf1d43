package settlement

import (
	"context"
	"time"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// This file deals with a statement that is not, or not only, the day's.

// wholeDay is the Type of the one difference that stands for a statement without a row of its day.
const wholeDay statement.Type = "day"

// span is the dates of a file's rows that belong to other days.
type span struct {
	first, last string
	nextToDay   bool // One of them is the day before or after.
}

func (s *span) add(date string) {
	if s.first == "" || date < s.first {
		s.first = date
	}
	s.last = max(s.last, date)
}

func (s span) String() string {
	if s.first == s.last {
		return s.first
	}
	return s.first + " to " + s.last
}

func (r *run) isInDay(at time.Time) bool { return !at.Before(r.start) && at.Before(r.end) }

// setAside takes an uploaded row that is dated on another day, and leaves it to that day's run. If
// that run is over, the row may be all that lists its record, as when a gateway cuts its files at
// another hour than midnight.
func (c *comparison) setAside(ctx context.Context, row statement.Row) error {
	date := dateOf(row.OccurredAt.In(c.traits.Zone))
	c.otherDates.add(date)
	settled, isNeighbour := c.window.neighbours[date]
	if isNeighbour {
		c.otherDates.nextToDay = true
	}
	if !settled || row.Type.IsCorrection() {
		return nil
	}
	c.stragglers = append(c.stragglers, row)
	if len(c.stragglers) < keysPerQuery {
		return nil
	}
	return c.matchStragglers(ctx)
}

// matchStragglers matches the rows of a settled neighbouring day whose records no other statement lists.
func (c *comparison) matchStragglers(ctx context.Context) error {
	rows := c.stragglers
	c.stragglers = nil
	if len(rows) == 0 {
		return nil
	}
	records, err := lookUp(c.DB.Read(ctx), c.Gateway, rows)
	if err != nil {
		return err
	}
	for _, book := range books {
		var ids []int64
		for _, row := range rows {
			if b, onRecord := records.of(row); onRecord && b.typ == book.typ {
				ids = append(ids, b.id)
			}
		}
		elsewhere, err := listings(c.DB.Read(ctx).Where("settlement_id <> ?", c.day.ID), book.typ, ids)
		if err != nil {
			return err
		}
		for _, row := range rows {
			b, onRecord := records.of(row)
			if onRecord && b.typ == book.typ && elsewhere[b.id].Date == "" {
				c.match(c.hold(b), row)
			}
		}
	}
	return nil
}

// isAnotherDays reports whether the file has rows, but none of the day.
func (c *comparison) isAnotherDays() bool { return c.rows == 0 && c.otherDates.first != "" }

// isWrongStatement reports whether one case about the statement says more than a case for each record.
func (c *comparison) isWrongStatement() bool {
	return c.isAnotherDays() || c.rows == 0 && c.unlisted > 1
}

// refuseEmptyFile refuses an upload without rows, unless nothing says that the day had any. It would
// otherwise undo what an earlier run found, or open a case for each of the day's records.
func (c *comparison) refuseEmptyFile() error {
	const advice = "check that it is this account's whole statement of that day"
	switch {
	case c.fetched || c.rows > 0:
		return nil
	case len(c.day.Totals) > 0:
		return errs.Invalid("the file has no rows, but an earlier statement of %s had some: %s", c.Date, advice)
	case c.unlisted > 0:
		return errs.Invalid("the file has no rows, but orderd has payments or refunds on %s: %s", c.Date, advice)
	default:
		return nil
	}
}

// refuseAnotherDays refuses a file of another day. That of a neighbouring day gets a case instead,
// unless the caller has asked for a refusal.
func (c *comparison) refuseAnotherDays() error {
	if c.otherDates.nextToDay && !c.RefuseAnotherDay {
		return nil
	}
	return errs.Invalid("the file has no row of %s: its rows are dated %s (%s), so it is another day's statement",
		c.Date, c.otherDates, c.traits.Zone)
}

// storeWrongStatement adds one difference to the day, which is unsettled until it gets its own
// statement. What an earlier run found stands, since this statement says nothing of it.
func (c *comparison) storeWrongStatement(ctx context.Context) (Report, error) {
	var report Report
	err := c.claim.tx(ctx, func(tx *db.Tx) (err error) {
		c.day, err = openDay(tx, c.Gateway, c.Date)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	err = c.claim.tx(ctx, func(tx *db.Tx) error {
		if err := c.replaceWholeDayDifference(tx); err != nil {
			return err
		}
		err := tx.Where("settlement_id = ?", c.day.ID).Order("id").Find(&report.Differences.Rows).Error
		if err != nil {
			return err
		}
		report.Day, err = changeDay(tx, c.Gateway, c.Date, func(d *Day) {
			c.stamp(d, tx.Now)
			d.Status = Unsettled
			d.LastError = "the last statement given has no row of this day"
			d.Differences = int64(len(report.Differences.Rows))
			// After a wrong upload, the daily job still owes the day a run.
			if c.fetched {
				d.Final = !c.began.Before(c.end)
				d.Carried = int64(len(c.carried))
			}
		})
		if err != nil {
			return err
		}
		if !c.fetched {
			return nil
		}
		_, err = cases.Clear(tx, cases.No(CaseUnsettled, c.Gateway, c.Date), "The gateway has given its statement.")
		return err
	})
	if err != nil {
		return Report{}, err
	}
	err = report.Day.countOpenCases(ctx, c.DB)
	return report, err
}

func (c *comparison) replaceWholeDayDifference(tx *db.Tx) error {
	var earlier []int64
	if err := tx.Model(&Difference{}).Where("settlement_id = ? AND type = ?", c.day.ID, wholeDay).Pluck("id", &earlier).Error; err != nil {
		return err
	}
	d := Difference{
		SettlementID: c.day.ID,
		Gateway:      c.Gateway,
		Date:         c.Date,
		Kind:         MissingAtGateway,
		Type:         wholeDay,
		OtherDate:    c.otherDates.first,
	}
	if err := d.openCase(tx); err != nil {
		return err
	}
	if err := tx.Create(&d).Error; err != nil {
		return err
	}
	if len(earlier) == 0 {
		return nil
	}
	return c.retire(tx, earlier)
}
