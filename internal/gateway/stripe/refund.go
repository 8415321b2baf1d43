package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const metadataBytesMax = 500

// Refund implements gateway.Gateway. It looks first, because Stripe forgets an idempotency key
// after a day, and until then replays the first answer instead of the present state. Even a first
// call looks: a database restored from backup does not know what it sent.
func (g *Gateway) Refund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	amount, err := toStripe(r.Amount, r.Currency)
	if err != nil {
		return payment.RefundReport{Status: payment.RefundFailed, Reason: err.Error()}, nil
	}
	report, err := g.QueryRefund(ctx, r)
	if !errors.Is(err, gateway.ErrNoSuchRefund) {
		return report, err
	}
	params := &sdk.RefundCreateParams{
		PaymentIntent: &r.PayNo,
		Amount:        &amount,
		Metadata: map[string]string{
			refundKey:  r.RefundNo,
			attemptKey: r.AttemptNo,
			"reason":   wire.Clip(r.Reason, metadataBytesMax),
		},
	}
	params.SetIdempotencyKey(r.RefundNo)
	refund, err := g.api.V1Refunds.Create(ctx, params)
	switch {
	case refused(err):
		return payment.RefundReport{Status: payment.RefundFailed, Reason: explain(err)}, nil
	case err != nil:
		return payment.RefundReport{}, failure("create a refund", err)
	}
	return refundReport(refund), nil
}

// QueryRefund implements gateway.Gateway.
func (g *Gateway) QueryRefund(ctx context.Context, r gateway.RefundRequest) (payment.RefundReport, error) {
	refund, err := g.findRefund(ctx, r)
	if err != nil {
		return payment.RefundReport{}, err
	}
	if r.MayBeRelease && isRelease(refund) {
		return payment.RefundReport{}, gateway.ErrNoSuchRefund
	}
	amount, currency, err := fromStripe(refund.Amount, string(refund.Currency))
	if err != nil {
		return payment.RefundReport{}, fmt.Errorf("stripe: list refunds: %w", err)
	}
	if amount != r.Amount {
		return wire.OtherAmount(amount, currency), nil
	}
	return refundReport(refund), nil
}

// findRefund goes through the payment's refunds, because Stripe cannot search them by metadata.
func (g *Gateway) findRefund(ctx context.Context, r gateway.RefundRequest) (*sdk.Refund, error) {
	params := &sdk.RefundListParams{PaymentIntent: &r.PayNo}
	params.Limit = new(int64(pageSize))
	if r.MayBeRelease {
		params.AddExpand("data.balance_transaction")
	}
	for refund, err := range g.api.V1Refunds.List(ctx, params).All(ctx) {
		if err != nil {
			return nil, failure("list refunds", err)
		}
		if refund.ID == r.GatewayRefundNo {
			return refund, nil
		}
		if r.RefundNo != "" && refund.Metadata[refundKey] == r.RefundNo {
			return refund, nil
		}
	}
	return nil, gateway.ErrNoSuchRefund
}

func refundReport(refund *sdk.Refund) payment.RefundReport {
	report := payment.RefundReport{
		Status:          refundStatus(string(refund.Status)),
		GatewayRefundNo: refund.ID,
		OccurredAt:      unixTime(refund.Created),
	}
	switch {
	case report.Status == payment.RefundFailed:
		report.Reason = cmp.Or(string(refund.FailureReason), string(refund.Status))
	case refund.Status == sdk.RefundStatusRequiresAction:
		report.Stuck = true
		report.Reason = "Stripe waits for the customer's bank details"
	case refund.PendingReason == sdk.RefundPendingReasonInsufficientFunds:
		report.Stuck = true
		report.Reason = "the Stripe balance is too low"
	}
	return report
}

func refundStatus(status string) payment.RefundStatus {
	switch sdk.RefundStatus(status) {
	case sdk.RefundStatusSucceeded:
		return payment.RefundSucceeded
	case sdk.RefundStatusFailed, sdk.RefundStatusCanceled:
		return payment.RefundFailed
	default:
		return payment.RefundPending
	}
}
