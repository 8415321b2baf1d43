package stripe

import (
	"context"
	"errors"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const (
	// sessionExtraLife is added to the attempt's expiry to give the session's. Stripe wants a session to
	// live at least 30 minutes, and a repeated request to be identical, so it cannot be counted from now.
	// Close ends the session on time.
	sessionExtraLife = 35 * time.Minute
	clockSkewMax     = 5 * time.Minute
	searchedMax      = 1000
	pageSize         = 100
	subjectBytesMax  = 250
)

// Accepts implements gateway.Gateway. The smallest and largest amounts depend on the account and
// the payment method, so those are left to Stripe.
func (*Gateway) Accepts(a gateway.AttemptRequest) error {
	if _, err := toStripe(a.Amount, a.Currency); err != nil {
		return errs.Invalid("%s", err)
	}
	return nil
}

// Create opens a Checkout Session.
func (g *Gateway) Create(ctx context.Context, a gateway.AttemptRequest) (payment.Checkout, error) {
	amount, err := toStripe(a.Amount, a.Currency)
	if err != nil {
		return payment.Checkout{}, &payment.Rejection{Reason: err.Error()}
	}
	if time.Now().After(a.ExpiresAt) {
		return payment.Checkout{}, wire.ErrExpired
	}
	session, err := g.api.V1CheckoutSessions.Create(ctx, sessionParams(a, amount))
	switch {
	case refused(err), denied(err):
		return payment.Checkout{}, &payment.Rejection{Reason: explain(err)}
	case keyIsSpent(err):
		return g.recoverSession(ctx, a, err)
	case err != nil:
		return payment.Checkout{}, failure("create a session", err)
	case session.ID == "" || session.URL == "":
		return payment.Checkout{}, errors.New("stripe: create a session: the answer lacks its id or URL")
	}
	return payment.Checkout{PayURL: session.URL, Ref: session.ID}, nil
}

func sessionParams(a gateway.AttemptRequest, amount int64) *sdk.CheckoutSessionCreateParams {
	metadata := map[string]string{attemptKey: a.AttemptNo, orderKey: a.OrderNo}
	price := &sdk.CheckoutSessionCreateLineItemPriceDataParams{
		Currency:    new(strings.ToLower(a.Currency)),
		UnitAmount:  &amount,
		ProductData: &sdk.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: new(wire.Subject(a, subjectBytesMax))},
	}
	params := &sdk.CheckoutSessionCreateParams{
		Mode:              new(string(sdk.CheckoutSessionModePayment)),
		ClientReferenceID: &a.AttemptNo,
		SuccessURL:        new(wire.ASCII(a.ReturnURL)),
		CancelURL:         new(wire.ASCII(a.ReturnURL)),
		ExpiresAt:         new(a.ExpiresAt.Add(sessionExtraLife).Unix()),
		LineItems:         []*sdk.CheckoutSessionCreateLineItemParams{{Quantity: new(int64(1)), PriceData: price}},
		Metadata:          metadata,
		PaymentIntentData: &sdk.CheckoutSessionCreatePaymentIntentDataParams{Metadata: metadata},
		// The payment must come in the order's currency, whatever the account's default.
		AdaptivePricing: &sdk.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		// Some accounts have this on by default. Stripe would then be the seller, and add tax to the total.
		ManagedPayments: &sdk.CheckoutSessionCreateManagedPaymentsParams{Enabled: new(false)},
	}
	if a.Hold {
		metadata[holdKey] = "true"
		params.PaymentIntentData.CaptureMethod = new(string(sdk.PaymentIntentCaptureMethodManual))
	}
	params.SetIdempotencyKey(a.AttemptNo)
	return params
}

// recoverSession looks for a session that Stripe made although it answered with an error. If there is
// none, the attempt is rejected so that the order can have another. This one can then never be paid:
// even if its session turns up later, nobody is given the URL.
func (g *Gateway) recoverSession(ctx context.Context, a gateway.AttemptRequest, createErr error) (payment.Checkout, error) {
	session, err := g.findSession(ctx, a)
	if err != nil {
		return payment.Checkout{}, err
	}
	if session == nil || session.URL == "" {
		return payment.Checkout{}, &payment.Rejection{Reason: explain(createErr) + "; ask again for a new attempt", OnlyThisAttempt: true}
	}
	return payment.Checkout{PayURL: session.URL, Ref: session.ID}, nil
}

// Query implements gateway.Gateway.
func (g *Gateway) Query(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	id, err := g.sessionID(ctx, a)
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	if id == "" {
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	}
	session, err := g.readSession(ctx, id)
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	return sessionReport(session)
}

// Close expires the session, or releases its hold. One that waits for a delayed method, such as a bank
// debit, cannot be stopped, and is reported as pending.
func (g *Gateway) Close(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	if a.HoldNo != "" {
		return g.release(ctx, a.HoldNo)
	}
	id, err := g.sessionID(ctx, a)
	if err != nil {
		return gateway.AttemptReport{}, err
	}
	if id == "" {
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	}
	_, expireErr := g.api.V1CheckoutSessions.Expire(ctx, id, nil)
	if expireErr == nil {
		return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
	}
	// Stripe expires only an open session, so the error may just mean that this one has ended.
	session, err := g.readSession(ctx, id)
	if err != nil {
		return gateway.AttemptReport{}, failure("expire a session", expireErr)
	}
	if session != nil && session.Status == sdk.CheckoutSessionStatusOpen {
		return gateway.AttemptReport{}, failure("expire a session", expireErr)
	}
	report, err := sessionReport(session)
	if err != nil {
		return report, err
	}
	if report.State == gateway.RemoteAuthorized {
		return g.release(ctx, report.PayNo)
	}
	return report, nil
}
