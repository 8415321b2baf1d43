package stripe

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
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
		return gateway.ErrStatementNotReady
	}
	created := &sdk.RangeQueryParams{GreaterThanOrEqual: day.Unix(), LesserThan: end.Unix()}
	params := &sdk.BalanceTransactionListParams{CreatedRange: created}
	params.Limit = new(int64(pageSize))
	params.AddExpand("data.source")
	out := csv.NewWriter(w)
	empty := true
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
		return gateway.ErrNoActivity
	}
	out.Flush()
	return out.Error()
}

// source is the charge, refund or dispute behind a balance transaction. Its amount is in the
// customer's currency, while the transaction's is in the account's.
type source struct {
	id       string
	refundID string
	amount   int64
	currency sdk.Currency
	intent   *sdk.PaymentIntent
	metadata map[string]string
}

func sourceOf(t *sdk.BalanceTransaction) source {
	switch s := t.Source; {
	case s == nil:
		return source{}
	case s.Charge != nil:
		c := s.Charge
		// The amount of a charge that was captured in part is still that of its hold.
		amount := cmp.Or(c.AmountCaptured, c.Amount)
		return source{id: s.ID, amount: amount, currency: c.Currency, intent: c.PaymentIntent, metadata: c.Metadata}
	case s.Refund != nil:
		r := s.Refund
		return source{id: s.ID, refundID: r.ID, amount: r.Amount, currency: r.Currency, intent: r.PaymentIntent, metadata: r.Metadata}
	case s.Dispute != nil:
		d := s.Dispute
		return source{id: s.ID, amount: d.Amount, currency: d.Currency, intent: d.PaymentIntent}
	default:
		return source{id: s.ID}
	}
}

// statementRow returns the cells of statementColumns.
func statementRow(t *sdk.BalanceTransaction) []string {
	s := sourceOf(t)
	if t.Amount < 0 {
		s.amount = -s.amount
	}
	if t.ReportingCategory == sdk.BalanceTransactionReportingCategoryPartialCaptureReversal {
		s.amount = 0 // The charge's own row has only what was captured.
	}
	var customerAmount, intentID string
	if s.currency != "" {
		customerAmount = major(s.amount, s.currency)
	}
	if s.intent != nil {
		intentID = s.intent.ID
	}
	return []string{
		t.ID, unixTime(t.Created).Format(time.DateTime), string(t.Currency),
		major(t.Amount, t.Currency), major(t.Fee, t.Currency), major(t.Net, t.Currency), string(t.ReportingCategory), s.id,
		customerAmount, string(s.currency), intentID, s.refundID,
		s.metadata[attemptKey], s.metadata[refundKey],
	}
}
