package stripe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/errs"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const (
	// A session must live for 30 minutes, and a repeat must give the same expiry. Counted from
	// the attempt's end, both hold whenever it is created; Close ends the session on time.
	sessionOverhang = 35 * time.Minute
	clockSkewMax    = 5 * time.Minute
	searchedMax     = 1000
	pageSize        = 100
	subjectBytesMax = 250
)

// Accepts implements payment.Gateway. The smallest and largest amounts depend on the account and
// the payment method, so those are left to Stripe.
func (*Gateway) Accepts(a payment.AttemptRequest) error {
	if _, err := toStripe(a.Amount, a.Currency); err != nil {
		return errs.Invalid("%s", err)
	}
	return nil
}

// Create opens a Checkout Session.
func (g *Gateway) Create(ctx context.Context, a payment.AttemptRequest) (payment.Checkout, error) {
	amount, err := toStripe(a.Amount, a.Currency)
	if err != nil {
		return payment.Checkout{}, &payment.Rejection{Reason: err.Error()}
	}
	if time.Now().After(a.ExpiresAt) {
		return payment.Checkout{}, wire.ErrExpired
	}
	metadata := map[string]string{attemptKey: a.AttemptNo, orderKey: a.OrderNo}
	params := &sdk.CheckoutSessionCreateParams{
		Mode:              new(string(sdk.CheckoutSessionModePayment)),
		ClientReferenceID: &a.AttemptNo,
		SuccessURL:        &a.ReturnURL,
		CancelURL:         &a.ReturnURL,
		ExpiresAt:         new(a.ExpiresAt.Add(sessionOverhang).Unix()),
		Metadata:          metadata,
		PaymentIntentData: &sdk.CheckoutSessionCreatePaymentIntentDataParams{Metadata: metadata},
		// The payment must come in the order's currency, whatever the account's default.
		AdaptivePricing: &sdk.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		// Some accounts have this on by default. Stripe would then be the seller, and add tax to the total.
		ManagedPayments: &sdk.CheckoutSessionCreateManagedPaymentsParams{Enabled: new(false)},
		LineItems: []*sdk.CheckoutSessionCreateLineItemParams{{
			Quantity: new(int64(1)),
			PriceData: &sdk.CheckoutSessionCreateLineItemPriceDataParams{
				Currency:    new(strings.ToLower(a.Currency)),
				UnitAmount:  &amount,
				ProductData: &sdk.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: new(wire.Subject(a, subjectBytesMax))},
			},
		}},
	}
	params.SetIdempotencyKey(a.AttemptNo)
	session, err := g.api.V1CheckoutSessions.Create(ctx, params)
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

// recoverSession looks for a session that Stripe made although it answered with an error. If there is
// none, the attempt is rejected so that the order can have another. This one can then never be paid:
// even if its session turns up later, nobody is given the URL.
func (g *Gateway) recoverSession(ctx context.Context, a payment.AttemptRequest, createErr error) (payment.Checkout, error) {
	session, err := g.findSession(ctx, a)
	if err != nil {
		return payment.Checkout{}, err
	}
	if session == nil || session.URL == "" {
		return payment.Checkout{}, &payment.Rejection{Reason: explain(createErr) + "; ask again for a new attempt"}
	}
	return payment.Checkout{PayURL: session.URL, Ref: session.ID}, nil
}

// Query implements payment.Gateway.
func (g *Gateway) Query(ctx context.Context, a payment.AttemptRequest) (payment.AttemptReport, error) {
	id, err := g.sessionID(ctx, a)
	if id == "" {
		return payment.AttemptReport{State: payment.RemoteUnknown}, err
	}
	report, _, err := g.retrieve(ctx, id)
	return report, err
}

// Close expires the session. One that waits for a delayed method, such as a bank debit, cannot be
// stopped, and is reported as pending.
func (g *Gateway) Close(ctx context.Context, a payment.AttemptRequest) (payment.AttemptReport, error) {
	id, err := g.sessionID(ctx, a)
	if id == "" {
		return payment.AttemptReport{State: payment.RemoteUnknown}, err
	}
	_, expireErr := g.api.V1CheckoutSessions.Expire(ctx, id, nil)
	if expireErr == nil {
		return payment.AttemptReport{State: payment.RemoteClosed}, nil
	}
	report, open, err := g.retrieve(ctx, id)
	if err != nil || open {
		return payment.AttemptReport{}, failure("expire a session", expireErr)
	}
	return report, nil
}

// sessionID returns "" if the attempt has no session.
func (g *Gateway) sessionID(ctx context.Context, a payment.AttemptRequest) (string, error) {
	if a.Ref != "" {
		return a.Ref, nil
	}
	session, err := g.findSession(ctx, a)
	if err != nil {
		return "", err
	}
	if session == nil {
		return "", nil
	}
	return session.ID, nil
}

// findSession looks among the sessions of the attempt's time for one whose id orderd was never told,
// and returns nil if there is none. Giving up after searchedMax is safe: nobody was handed that
// session's URL, and it expires by itself.
func (g *Gateway) findSession(ctx context.Context, a payment.AttemptRequest) (*sdk.CheckoutSession, error) {
	params := &sdk.CheckoutSessionListParams{CreatedRange: &sdk.RangeQueryParams{
		GreaterThanOrEqual: a.CreatedAt.Add(-clockSkewMax).Unix(),
		LesserThan:         a.ExpiresAt.Add(clockSkewMax).Unix(),
	}}
	params.Limit = new(int64(pageSize))
	searched := 0
	for session, err := range g.api.V1CheckoutSessions.List(ctx, params).All(ctx) {
		if err != nil {
			return nil, failure("list sessions", err)
		}
		if session.Metadata[attemptKey] == a.AttemptNo {
			return session, nil
		}
		searched++
		if searched == searchedMax {
			break
		}
	}
	return nil, nil
}

func (g *Gateway) retrieve(ctx context.Context, id string) (report payment.AttemptReport, open bool, err error) {
	params := &sdk.CheckoutSessionRetrieveParams{}
	params.AddExpand("payment_intent.latest_charge.balance_transaction")
	session, err := g.api.V1CheckoutSessions.Retrieve(ctx, id, params)
	if e, ok := errors.AsType[*sdk.Error](err); ok && e.Code == sdk.ErrorCodeResourceMissing {
		return payment.AttemptReport{State: payment.RemoteUnknown}, false, nil
	} else if err != nil {
		return report, false, failure("read a session", err)
	}
	intent := session.PaymentIntent
	switch {
	case session.PaymentStatus == sdk.CheckoutSessionPaymentStatusPaid:
		if intent == nil {
			return report, false, errors.New("stripe: read a session: it is paid but has no PaymentIntent")
		}
		amount, currency, err := fromStripe(session.AmountTotal, string(session.Currency))
		if err != nil {
			return report, false, fmt.Errorf("stripe: read a session: %w", err)
		}
		report = payment.AttemptReport{State: payment.RemotePaid, PayNo: intent.ID, Amount: amount, Currency: currency, PaidAt: paidAt(intent)}
	case session.Status == sdk.CheckoutSessionStatusExpired,
		session.Status == sdk.CheckoutSessionStatusComplete && delayedMethodFailed(intent):
		report.State = payment.RemoteClosed
	default:
		report.State = payment.RemotePending
	}
	return report, session.Status == sdk.CheckoutSessionStatusOpen, nil
}

func delayedMethodFailed(intent *sdk.PaymentIntent) bool {
	return intent != nil &&
		(intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod || intent.Status == sdk.PaymentIntentStatusCanceled)
}

// paidAt prefers the time by which statements list a payment. With a delayed method that is days
// after its charge was created.
func paidAt(intent *sdk.PaymentIntent) time.Time {
	switch charge := intent.LatestCharge; {
	case charge == nil:
		return time.Time{}
	case charge.BalanceTransaction != nil:
		return unixTime(charge.BalanceTransaction.Created)
	default:
		return unixTime(charge.Created)
	}
}
