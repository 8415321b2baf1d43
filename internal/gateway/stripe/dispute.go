package stripe

import (
	"context"
	"fmt"

	"orderd/internal/payment"
)

// QueryDispute returns the notices that a dispute's webhooks have brought, or would have. There are
// none if Stripe has no such dispute, or only an inquiry.
func (g *Gateway) QueryDispute(ctx context.Context, disputeNo string) ([]payment.Notice, error) {
	d, err := g.api.V1Disputes.Retrieve(ctx, disputeNo, nil)
	if refused(err) {
		return nil, nil
	}
	if err != nil {
		return nil, failure("get a dispute", err)
	}
	o := object{ID: d.ID, Status: string(d.Status), Reason: string(d.Reason)}
	if d.PaymentIntent != nil {
		o.PaymentIntent = d.PaymentIntent.ID
	}
	if details := d.PaymentMethodDetails; details != nil && details.Card != nil {
		o.PaymentMethodDetails.Card.CaseType = string(details.Card.CaseType)
	}
	if o.Amount, o.Currency, err = fromStripe(d.Amount, string(d.Currency)); err != nil {
		return nil, fmt.Errorf("stripe: get a dispute: %w", err)
	}
	notices := disputeChanged(o)
	if len(notices) == 0 {
		return nil, nil
	}
	// Stripe says when a dispute was opened, but not when it ended. So a verdict is a notice of its own, without a time.
	latest := notices[0]
	latest.Gateway = name
	opened := latest
	opened.Type = payment.DisputeOpened
	opened.OccurredAt = unixTime(d.Created)
	if latest.Type == payment.DisputeOpened {
		return []payment.Notice{opened}, nil
	}
	return []payment.Notice{opened, latest}, nil
}
