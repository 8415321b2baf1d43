package stripe

import (
	"context"
	"encoding/csv"
	"io"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/payment"
)

// A day's last transactions may take a moment to be listed.
const listingLag = 10 * time.Minute

var statementColumns = []string{
	"balance_transaction_id", "created_utc", "currency", "gross", "fee", "net", "reporting_category", "source_id",
	"customer_facing_amount", "customer_facing_currency", "payment_intent_id", "refund_id",
	"payment_metadata[attempt_no]", "refund_metadata[refund_no]",
}

// FetchStatement writes a day's balance transactions in the columns of Stripe's itemized balance
// report. Unlike that report they need no waiting for, and exist in test mode as in live mode.
func (g *Gateway) FetchStatement(ctx context.Context, day time.Time, w io.Writer) error {
	end := day.AddDate(0, 0, 1)
	if time.Since(end) < listingLag {
		return payment.ErrStatementNotReady
	}
	params := &sdk.BalanceTransactionListParams{CreatedRange: &sdk.RangeQueryParams{GreaterThanOrEqual: day.Unix(), LesserThan: end.Unix()}}
	params.Limit = new(int64(pageSize))
	params.AddExpand("data.source")
	out, empty := csv.NewWriter(w), true
	for transaction, err := range g.api.V1BalanceTransactions.List(ctx, params).All(ctx) {
		if err != nil {
			return failure("list balance transactions", err)
		}
		if empty {
			empty = false
			if err := out.Write(statementColumns); err != nil {
				return err
			}
		}
		if err := out.Write(statementRow(transaction)); err != nil {
			return err
		}
	}
	if empty {
		return payment.ErrNoActivity
	}
	out.Flush()
	return out.Error()
}

func statementRow(t *sdk.BalanceTransaction) []string {
	var (
		sourceID, refundID, intentID, facing string
		amount                               int64
		currency                             sdk.Currency
		intent                               *sdk.PaymentIntent
		metadata                             map[string]string
	)
	if source := t.Source; source != nil {
		sourceID = source.ID
		if c := source.Charge; c != nil {
			amount, currency, intent, metadata = c.Amount, c.Currency, c.PaymentIntent, c.Metadata
		} else if r := source.Refund; r != nil {
			amount, currency, intent, metadata, refundID = r.Amount, r.Currency, r.PaymentIntent, r.Metadata, r.ID
		} else if d := source.Dispute; d != nil {
			amount, currency, intent = d.Amount, d.Currency, d.PaymentIntent
		}
	}
	if intent != nil {
		intentID = intent.ID
	}
	if t.Amount < 0 {
		amount = -amount
	}
	if currency != "" {
		facing = major(amount, currency)
	}
	return []string{
		t.ID, unixTime(t.Created).Format(time.DateTime), string(t.Currency),
		major(t.Amount, t.Currency), major(t.Fee, t.Currency), major(t.Net, t.Currency), string(t.ReportingCategory), sourceID,
		facing, string(currency), intentID, refundID, metadata[attemptKey], metadata[refundKey],
	}
}
