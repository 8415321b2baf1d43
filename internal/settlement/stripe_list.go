package settlement

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// An uploaded Stripe report has the columns that a person chose. With the default ones it does not say
// which payment a row is of, what the customer paid, or even in which zone its times are. Stripe's own
// list of the day tells the rest.

// stripeList is that list, with what orderd's own records can tell in its place.
type stripeList struct {
	onRecord map[string]string // It finds payment numbers by attempt number and by Stripe's refund id.

	rows    map[string]statement.Row // It finds the day's transactions by each of their keys.
	failure error                    // This is why it could not be fetched.
	unseen  map[string]bool          // The file has not shown these transactions yet.
	undated bool                     // The file has times in an unknown zone.
	shifted bool                     // That zone is not UTC.
}

// keysOf returns what may identify a row's transaction, surest first. A refund and its failure share a source.
func keysOf(row statement.Row) (keys []string) {
	ids := []string{row.TransactionID, row.SourceID, row.GatewayRefundNo, row.DisputeNo}
	if row.Type == statement.Payment {
		ids = append(ids, row.PayNo)
	}
	for _, id := range ids {
		if id != "" {
			keys = append(keys, string(row.Type)+" "+id)
		}
	}
	return keys
}

// listedAs finds a row in Stripe's list, which it fetches on the first call.
func (c *comparison) listedAs(ctx context.Context, row statement.Row) (listed statement.Row, found bool, err error) {
	if c.stripe.rows == nil {
		c.stripe.rows, c.stripe.unseen = map[string]statement.Row{}, map[string]bool{}
		c.stripe.failure = c.fetchStripeList(ctx)
	}
	if c.stripe.failure != nil {
		return listed, false, c.stripe.failure
	}
	for _, key := range keysOf(row) {
		if listed, found = c.stripe.rows[key]; found {
			delete(c.stripe.unseen, listed.TransactionID)
			break
		}
	}
	return listed, found, nil
}

// fetchStripeList takes one call for a page of rows, where asking for each charge would take one for each.
func (c *comparison) fetchStripeList(ctx context.Context) error {
	spool, err := NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	file, err := c.fetch(ctx, c.Providers[c.Gateway], spool)
	if file == nil {
		return err // Without an error, the day had no rows.
	}
	err = statement.Read(c.traits.StatementFormat, file, file.Size(), statement.Options{}, func(row statement.Row) error {
		for _, key := range keysOf(row) {
			c.stripe.rows[key] = row
		}
		c.stripe.unseen[row.TransactionID] = true
		return nil
	})
	if err != nil {
		return fmt.Errorf("read its list of the day: %w", err)
	}
	return nil
}

// date gives a row whose zone is unknown its true time, or a time on a neighbouring day if it is not the day's.
func (c *comparison) date(ctx context.Context, row *statement.Row) error {
	listed, found, err := c.listedAs(ctx, *row)
	if err != nil {
		return errs.Invalid("line %d: created is in the account's time zone, which the report does not name, "+
			"and Stripe could not be asked for the time (%v); save the report with created_utc", row.Line, err)
	}
	c.stripe.undated = true
	switch {
	case found:
		// A spreadsheet may have dropped the seconds.
		c.stripe.shifted = c.stripe.shifted || listed.OccurredAt.Sub(row.OccurredAt).Abs() > time.Minute
		row.OccurredAt = listed.OccurredAt
	case !c.isInDay(row.OccurredAt):
	case row.OccurredAt.Sub(c.start) < 12*time.Hour:
		row.OccurredAt = c.start.Add(-time.Second)
	default:
		row.OccurredAt = c.end
	}
	return nil
}

// checkDayIsCovered refuses a report that was cut at the account's midnight, and so lacks a part of the UTC day.
func (c *comparison) checkDayIsCovered() error {
	if c.stripe.undated && (c.rows == 0 || c.stripe.shifted && len(c.stripe.unseen) > 0) {
		return errs.Invalid("the report's column created is in the account's time zone, and its rows do not cover %s in UTC; "+
			"save the report of that UTC day with created_utc", c.Date)
	}
	return nil
}

// complete fills in what the report's columns leave out of a row of the day.
func (c *comparison) complete(ctx context.Context, row *statement.Row) error {
	if row.PayNo == "" {
		if err := c.nameFromRecords(ctx, row); err != nil {
			return err
		}
	}
	if isNamed(*row) {
		// Another amount may only be that of the account's currency, or of the whole of a hold.
		if r := c.held(namesOf(*row)); r != nil && !r.has(*row) {
			if listed, found, _ := c.listedAs(ctx, *row); found { // If Stripe cannot be asked, the difference stands.
				takeFrom(listed, row)
			}
		}
		return nil
	}
	if len(keysOf(*row)) == 0 {
		return nil
	}
	listed, found, err := c.listedAs(ctx, *row)
	if err != nil {
		missing := "payment_intent_id"
		if row.PayNo != "" {
			missing = "source_id"
		}
		return errs.New(errs.GatewayError,
			"line %d: the report has no %s, and Stripe could not be asked for it (%v); save the report with that column", row.Line, missing, err)
	}
	if !found {
		return errs.Invalid("line %d: Stripe lists no %s %.60q on %s: is the report this account's?",
			row.Line, row.Type, cmp.Or(row.TransactionID, row.SourceID), c.Date)
	}
	takeFrom(listed, row)
	return nil
}

// isNamed reports whether a row has the numbers by which orderd knows its subject.
func isNamed(row statement.Row) bool {
	switch row.Type {
	case statement.Refund, statement.RefundFailure:
		return row.PayNo != "" && row.RefundNo+row.GatewayRefundNo != ""
	case statement.Dispute, statement.DisputeReversal:
		return row.PayNo != "" && row.DisputeNo != ""
	default:
		return row.PayNo != ""
	}
}

// takeFrom gives a row the numbers of its transaction. It takes the amounts only if the file has the
// transaction's gross, so a file that says something else still shows as a difference.
func takeFrom(listed statement.Row, row *statement.Row) {
	row.PayNo = cmp.Or(row.PayNo, listed.PayNo)
	row.AttemptNo = cmp.Or(row.AttemptNo, listed.AttemptNo)
	row.RefundNo = cmp.Or(row.RefundNo, listed.RefundNo)
	row.GatewayRefundNo = cmp.Or(row.GatewayRefundNo, listed.GatewayRefundNo)
	row.DisputeNo = cmp.Or(row.DisputeNo, listed.DisputeNo)
	if row.Gross == listed.Gross && row.FeeCurrency == listed.FeeCurrency {
		row.Amount, row.Currency, row.Fee = listed.Amount, listed.Currency, listed.Fee
	}
}

// nameFromRecords finds the row's payment by its attempt number or refund id, which needs no call.
func (c *comparison) nameFromRecords(ctx context.Context, row *statement.Row) error {
	if c.stripe.onRecord == nil {
		c.stripe.onRecord = map[string]string{}
		columns := map[statement.Type]string{statement.Payment: "attempt_no", statement.Refund: "gateway_refund_no"}
		for _, b := range books {
			var rows []struct{ Number, PayNo string }
			err := b.between(c.DB.Read(ctx), c.Gateway, c.start.Add(-margin), c.end.Add(margin)).
				Select(columns[b.typ] + " AS number, pay_no").
				Where(columns[b.typ] + " <> ''").
				Find(&rows).Error
			if err != nil {
				return err
			}
			for _, r := range rows {
				c.stripe.onRecord[r.Number] = r.PayNo
			}
		}
	}
	row.PayNo = cmp.Or(c.stripe.onRecord[row.AttemptNo], c.stripe.onRecord[row.GatewayRefundNo])
	return nil
}
