package stripe

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// A hold is a PaymentIntent whose status is requires_capture.

var _ gateway.Holder = (*Gateway)(nil)

// Capture implements gateway.Holder. Stripe releases the rest by itself.
func (g *Gateway) Capture(ctx context.Context, c gateway.CaptureRequest) (gateway.AttemptReport, error) {
	amount, err := toStripe(c.Amount, c.Attempt.Currency)
	if err != nil {
		return gateway.AttemptReport{}, &payment.Rejection{Reason: err.Error()}
	}
	params := &sdk.PaymentIntentCaptureParams{AmountToCapture: &amount}
	params.AddExpand("latest_charge.balance_transaction")
	params.SetIdempotencyKey(c.CaptureNo)
	intent, err := g.api.V1PaymentIntents.Capture(ctx, c.Attempt.HoldNo, params)
	if keyIsSpent(err) && replayed(err) {
		// Stripe would repeat that error for a day, and the hold might lapse meanwhile. A new key is
		// safe here, as it is not for a refund: a PaymentIntent can be captured only once.
		params.SetIdempotencyKey(sdk.NewIdempotencyKey())
		intent, err = g.api.V1PaymentIntents.Capture(ctx, c.Attempt.HoldNo, params)
	}
	switch {
	case refused(err):
		return gateway.AttemptReport{}, &payment.Rejection{Reason: explain(err)}
	case err != nil:
		return gateway.AttemptReport{}, failure("capture a hold", err)
	}
	return holdReport(intent)
}

// replayed reports whether an error is the stored answer to an earlier request.
func replayed(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	return ok && e.LastResponse != nil && e.LastResponse.Header.Get("Idempotent-Replayed") == "true"
}

// release needs no key of ours, because a PaymentIntent is cancelled only once. Stripe refuses a
// repeat, and the query that follows every failed Close then finds the hold gone.
func (g *Gateway) release(ctx context.Context, intentID string) (gateway.AttemptReport, error) {
	intent, err := g.api.V1PaymentIntents.Cancel(ctx, intentID, nil)
	if err != nil {
		return gateway.AttemptReport{}, failure("release a hold", err)
	}
	return holdReport(intent)
}

func holdReport(intent *sdk.PaymentIntent) (report gateway.AttemptReport, err error) {
	var amount int64
	switch intent.Status {
	case sdk.PaymentIntentStatusRequiresCapture:
		report.State = gateway.RemoteAuthorized
		report.HoldExpiresAt = captureBefore(intent.LatestCharge)
		amount = intent.AmountCapturable
	case sdk.PaymentIntentStatusSucceeded:
		report.State = gateway.RemotePaid
		report.PaidAt = paidAt(intent)
		amount = intent.AmountReceived
	case sdk.PaymentIntentStatusCanceled, sdk.PaymentIntentStatusRequiresPaymentMethod:
		return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
	default:
		return gateway.AttemptReport{State: gateway.RemotePending}, nil
	}
	report.PayNo = intent.ID
	report.Amount, report.Currency, err = fromStripe(amount, string(intent.Currency))
	if err != nil {
		return gateway.AttemptReport{}, fmt.Errorf("stripe: read a hold: %w", err)
	}
	return report, nil
}

// captureBefore is zero for a payment method other than a card, since Stripe states no time for those.
func captureBefore(charge *sdk.Charge) time.Time {
	if charge == nil || charge.PaymentMethodDetails == nil || charge.PaymentMethodDetails.Card == nil {
		return time.Time{}
	}
	return unixTime(charge.PaymentMethodDetails.Card.CaptureBefore)
}

// isRelease recognises the Refund object that an older API version makes of money that was never captured.
// A cancelled hold has moved no balance, and the rest of a partial capture has a category of its own.
func isRelease(refund *sdk.Refund) bool {
	if refund.BalanceTransaction == nil {
		return refund.Status == sdk.RefundStatusSucceeded
	}
	return refund.BalanceTransaction.ReportingCategory == "partial_capture_reversal"
}

func intentHeld(o object) []payment.Notice {
	if o.Status != string(sdk.PaymentIntentStatusRequiresCapture) || o.attemptNo() == "" {
		return nil
	}
	return []payment.Notice{{
		Type:      payment.PaymentHeld,
		PayNo:     o.ID,
		AttemptNo: o.attemptNo(),
		Amount:    o.AmountCapturable,
		Currency:  o.Currency,
	}}
}

// intentCanceled reports the end of a hold. The end of any other attempt is told by its session.
func intentCanceled(o object) []payment.Notice {
	if o.CaptureMethod != string(sdk.PaymentIntentCaptureMethodManual) || o.attemptNo() == "" {
		return nil
	}
	reason := "the hold was released at Stripe"
	// Before API version 2025-03-31, the reason of a lapse is "automatic".
	if o.CancellationReason == "expired" || o.CancellationReason == "automatic" {
		reason = "the hold lapsed"
	}
	return []payment.Notice{{Type: payment.PaymentFailed, AttemptNo: o.attemptNo(), Reason: reason}}
}
