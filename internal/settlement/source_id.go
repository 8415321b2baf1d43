package settlement

import (
	"cmp"
	"context"
	"fmt"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement/statement"
)

// sources finds the payments of a Stripe report that was saved without payment_intent_id. Such a
// report names charges and refunds, while orderd knows a payment by its PaymentIntent.
type sources struct {
	onRecord map[string]string        // It finds payment numbers by attempt number and by Stripe's refund id.
	atStripe map[string]statement.Row // It finds the day's transactions by source id, and is nil until they are needed.
}

// identify fills in the payment's number, from orderd's records if they tell it, else by asking Stripe.
func (c *comparison) identify(ctx context.Context, row *statement.Row) error {
	if c.sources.onRecord == nil {
		if err := c.loadSourcesOnRecord(ctx); err != nil {
			return err
		}
	}
	payNo := cmp.Or(c.sources.onRecord[row.AttemptNo], c.sources.onRecord[row.GatewayRefundNo])
	if payNo != "" {
		row.PayNo = payNo
		return nil
	}
	if c.sources.atStripe == nil {
		if err := c.fetchSources(ctx); err != nil {
			return errs.New(errs.GatewayError,
				"line %d: the report has no payment_intent_id, and Stripe could not be asked for it (%v); save the report with that column",
				row.Line, err)
		}
	}
	listed := c.sources.atStripe[row.SourceID]
	row.PayNo = cmp.Or(listed.PayNo, row.SourceID)
	row.AttemptNo = cmp.Or(row.AttemptNo, listed.AttemptNo)
	row.RefundNo = cmp.Or(row.RefundNo, listed.RefundNo)
	return nil
}

func (c *comparison) loadSourcesOnRecord(ctx context.Context) error {
	columns := map[statement.Type]string{statement.Payment: "attempt_no", statement.Refund: "gateway_refund_no"}
	c.sources.onRecord = map[string]string{}
	for _, b := range books {
		var rows []struct{ Number, PayNo string }
		err := b.between(c.DB.Read(ctx), c.Gateway, c.start.Add(-margin), c.end.Add(margin)).
			Select(columns[b.typ] + " AS number, pay_no").
			Where(columns[b.typ] + " <> ''").
			Find(&rows).Error
		if err != nil {
			return err
		}
		for _, row := range rows {
			c.sources.onRecord[row.Number] = row.PayNo
		}
	}
	return nil
}

// fetchSources reads Stripe's own list of the day, which takes one call for a page of rows where
// asking for each charge would take one for each.
func (c *comparison) fetchSources(ctx context.Context) error {
	spool, err := NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	file, err := c.fetch(ctx, c.Providers[c.Gateway], spool)
	if err != nil {
		return err
	}
	c.sources.atStripe = map[string]statement.Row{}
	if file == nil {
		return nil
	}
	err = statement.Read(c.traits.StatementFormat, file, file.Size(), statement.Options{}, func(row statement.Row) error {
		c.sources.atStripe[row.SourceID] = row
		return nil
	})
	if err != nil {
		return fmt.Errorf("read its list of the day: %w", err)
	}
	return nil
}
