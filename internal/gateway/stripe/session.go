package stripe

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
)

// sessionID returns "" if the attempt has no session.
func (g *Gateway) sessionID(ctx context.Context, a gateway.AttemptRequest) (string, error) {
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
func (g *Gateway) findSession(ctx context.Context, a gateway.AttemptRequest) (*sdk.CheckoutSession, error) {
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

// readSession returns nil if Stripe has no such session.
func (g *Gateway) readSession(ctx context.Context, id string) (*sdk.CheckoutSession, error) {
	params := &sdk.CheckoutSessionRetrieveParams{}
	params.AddExpand("payment_intent.latest_charge.balance_transaction")
	session, err := g.api.V1CheckoutSessions.Retrieve(ctx, id, params)
	if e, ok := errors.AsType[*sdk.Error](err); ok && e.Code == sdk.ErrorCodeResourceMissing {
		return nil, nil
	}
	if err != nil {
		return nil, failure("read a session", err)
	}
	return session, nil
}

func sessionReport(session *sdk.CheckoutSession) (gateway.AttemptReport, error) {
	switch {
	case session == nil:
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	case session.Metadata[holdKey] != "" && session.Status == sdk.CheckoutSessionStatusComplete && session.PaymentIntent != nil:
		// A session knows neither that money is held nor how much of it was captured.
		return holdReport(session.PaymentIntent)
	case session.PaymentStatus == sdk.CheckoutSessionPaymentStatusPaid:
		return paidReport(session)
	case session.Status == sdk.CheckoutSessionStatusExpired:
		return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
	case session.Status == sdk.CheckoutSessionStatusComplete && delayedMethodFailed(session.PaymentIntent):
		return gateway.AttemptReport{State: gateway.RemoteClosed}, nil
	default:
		return gateway.AttemptReport{State: gateway.RemotePending}, nil
	}
}

func paidReport(session *sdk.CheckoutSession) (gateway.AttemptReport, error) {
	if session.PaymentIntent == nil {
		return gateway.AttemptReport{}, errors.New("stripe: read a session: it is paid but has no PaymentIntent")
	}
	amount, currency, err := fromStripe(session.AmountTotal, string(session.Currency))
	if err != nil {
		return gateway.AttemptReport{}, fmt.Errorf("stripe: read a session: %w", err)
	}
	return gateway.AttemptReport{
		State:    gateway.RemotePaid,
		PayNo:    session.PaymentIntent.ID,
		Amount:   amount,
		Currency: currency,
		PaidAt:   paidAt(session.PaymentIntent),
	}, nil
}

func delayedMethodFailed(intent *sdk.PaymentIntent) bool {
	return intent != nil &&
		(intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod || intent.Status == sdk.PaymentIntentStatusCanceled)
}

// paidAt prefers the time of the balance transaction, because statements list a payment by that.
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
