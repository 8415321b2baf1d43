package shop

import (
	"context"
	"errors"
	"net/http"

	"orderd/internal/gateway"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/store"
)

// TakeCallback enters what a gateway reports. It needs no key, since the gateway's own numbers are its keys.
// It returns after the commit, and only then may the gateway be acknowledged: if anything fails first, the
// gateway sends the callback again.
func (s *Shop) TakeCallback(ctx context.Context, from gateway.Gateway, header http.Header, body []byte) (payment.Outcome, error) {
	// Nothing in the body is believed until the gateway's key has verified it.
	notices, err := from.ReadCallback(ctx, header, body)
	if err != nil {
		return payment.Outcome{}, err
	}
	outcome := payment.Ignored
	for _, n := range notices {
		entered, err := s.EnterNotice(ctx, n)
		if err != nil {
			return payment.Outcome{}, err
		}
		if outcome != payment.Fresh {
			outcome = entered
		}
	}
	return outcome, nil
}

// EnterNotice enters a verified fact, once, whether a callback, a poll or a statement brought it.
func (s *Shop) EnterNotice(ctx context.Context, n payment.Notice) (payment.Outcome, error) {
	traits, configured := s.Policy.Gateways[n.Gateway]
	if !configured {
		return payment.Outcome{}, db.NotFound("gateway", n.Gateway)
	}
	if err := n.Check(s.DB.Now()); err != nil {
		return payment.Outcome{}, err
	}
	attempt, issued, err := s.Store.Attempt(ctx, n.Gateway, n.AttemptNo)
	if err != nil {
		return payment.Outcome{}, err
	}
	if issued {
		n.OrderNo = attempt.OrderNo
	} else if traits.Shared && s.isForeign(n) {
		return payment.Foreign, nil
	}

	switch {
	case n.Type == payment.PaymentSucceeded:
		return s.recordPayment(ctx, n)
	case n.Type == payment.PaymentHeld && !attempt.Hold:
		return payment.Ignored, nil // A provider may report this step of an ordinary payment too.
	case n.Type == payment.PaymentHeld:
		return s.apply(ctx, store.Order(n.OrderNo), s.withHoldExpiry(ctx, n, attempt))
	case n.Type == payment.PaymentFailed && !issued:
		return payment.Fresh, nil
	case n.Type == payment.PaymentFailed:
		return s.apply(ctx, store.Order(n.OrderNo), n)
	default:
		return s.recordRefundOrDispute(ctx, n)
	}
}

// apply takes a notice along the one path.
func (s *Shop) apply(ctx context.Context, subject store.Subject, n payment.Notice, kept ...payment.EarlyNotice) (outcome payment.Outcome, err error) {
	err = s.update(ctx, payment.Actor(n.Gateway), subject, func(c *order.Change) (err error) {
		outcome, err = c.Apply(n, kept...)
		return err
	})
	return outcome, err
}

// recordPayment enters money that has arrived.
func (s *Shop) recordPayment(ctx context.Context, n payment.Notice) (payment.Outcome, error) {
	if n.OrderNo == "" && !s.MayHaveIssued(n.AttemptNo) {
		return payment.Outcome{}, errs.Invalid("order_no is required, unless attempt_no names an attempt of this gateway")
	}
	kept, err := s.keptNotices(ctx, n.Gateway, n.PayNo)
	if err != nil {
		return payment.Outcome{}, err
	}
	outcome, err := s.apply(ctx, store.Order(n.OrderNo), n, kept...)

	// The pay-no index has refused the payment, so it is on record for another order. It is judged beside that report.
	if errors.Is(err, payment.ErrPayNoTaken) {
		return s.apply(ctx, store.OrderOfPayment(n.Gateway, n.PayNo), n)
	}
	return outcome, err
}

// recordRefundOrDispute enters the notice, or keeps it until it can be entered.
func (s *Shop) recordRefundOrDispute(ctx context.Context, n payment.Notice) (payment.Outcome, error) {
	if n.IsRefund() {
		released, err := s.isRelease(ctx, &n)
		if released || err != nil {
			return payment.Ignored, err
		}
		if err := s.checkRefundNumber(ctx, &n); err != nil {
			return payment.Outcome{}, err
		}
	}
	outcome, err := s.apply(ctx, store.OrderOfPayment(n.Gateway, n.PayNo), n)
	if errors.Is(err, order.ErrTooEarly) {
		return s.keepEarly(ctx, n)
	}
	return outcome, err
}

// isForeign judges a notice from a shared account that names no attempt on record.
func (s *Shop) isForeign(n payment.Notice) bool {
	switch {
	case n.Type == payment.PaymentFailed:
		return true
	case n.AttemptNo != "":
		return !s.MayHaveIssued(n.AttemptNo)
	default:
		// A refund or dispute need not name an attempt. Its payment will tell whose it is.
		return n.Type == payment.PaymentSucceeded
	}
}
