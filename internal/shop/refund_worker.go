package shop

// A gateway is called between two commits, never inside one. The first commits the intent and a claim, the
// call goes out under orderd's own number, and the second commits the answer.

import (
	"cmp"
	"context"
	"errors"
	"time"

	"orderd/api"
	"orderd/internal/gateway"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/store"
)

// sendRefund asks the gateway for a pending refund, always under the same number, until the gateway says
// that it succeeded or failed.
func (s *Shop) sendRefund(ctx context.Context, j job.Job) error {
	r, err := payment.GetRefund(ctx, s.DB, j.Subject)
	if err != nil || r.Status != payment.RefundPending {
		return err
	}
	var request gateway.RefundRequest
	var waitUntil time.Time
	err = s.updateRefund(ctx, r, func(c *order.Change, current *payment.Refund) {
		request = s.refundCall(c.Order, *current)
		if current.Status == payment.RefundPending {
			waitUntil = c.ClaimSend(current)
		}
		r = *current
	})
	if err != nil || r.Status != payment.RefundPending {
		return err
	}
	if !waitUntil.IsZero() {
		return job.AgainBy(waitUntil, job.ErrNotYet)
	}

	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	report, callErr := s.Gateways[r.Gateway].Refund(call, request)

	if err := s.enterRefundAnswer(ctx, r, report, callErr); err != nil {
		return err
	}
	if callErr != nil || report.Status == payment.RefundPending {
		return cmp.Or(callErr, job.ErrNotYet)
	}
	return nil
}

func (s *Shop) enterRefundAnswer(ctx context.Context, claimed payment.Refund, report payment.RefundReport, callErr error) error {
	ctx, cancel := afterCall(ctx)
	defer cancel()
	return s.updateRefund(ctx, claimed, func(c *order.Change, _ *payment.Refund) { c.EnterRefundAnswer(claimed, report, callErr) })
}

func (s *Shop) updateRefund(ctx context.Context, r payment.Refund, decide func(*order.Change, *payment.Refund)) error {
	subject := store.Order(r.OrderNo)
	if r.OrderNo == "" {
		subject = store.OrderOfPayment(r.Gateway, r.PayNo)
	}
	return s.update(ctx, payment.Actor(r.Gateway), subject, func(c *order.Change) error {
		decide(c, c.RefundNumbered(r.RefundNo))
		return nil
	})
}

// refundCall describes a refund to its gateway, before this call is counted.
func (s *Shop) refundCall(o order.Order, r payment.Refund) gateway.RefundRequest {
	p := o.Payment(r.Gateway, r.PayNo)
	return gateway.RefundRequest{
		RefundNo:      r.RefundNo,
		PayNo:         r.PayNo,
		AttemptNo:     p.AttemptNo,
		Amount:        r.PaymentPart(),
		PaymentAmount: p.Amount,
		Currency:      r.Currency,
		Reason:        r.Reason,
		CallbackURL:   s.callbackURL(r.Gateway),
		LastSentAt:    api.OrZero(r.SentAt),
	}
}

// confirmAbsent claims a pending refund, and asks its gateway for it. It refuses unless the gateway has none,
// and then leaves the claim to its caller. A refund that has ended is returned unclaimed.
func (s *Shop) confirmAbsent(ctx context.Context, refundNo string) (payment.Refund, error) {
	r, err := payment.GetRefund(ctx, s.DB, refundNo)
	if err != nil {
		return r, err
	}
	if !s.Policy.CanCall(r.Gateway) {
		return r, errs.Invalid("orderd cannot call the %s gateway, so it cannot ask for the refund", r.Gateway)
	}
	// Waiting for a worker is also waiting for the gateway, so the bound comes before the claim.
	leave, err := s.waitOn(r.Gateway)
	if err != nil {
		return r, err
	}
	defer leave()
	r, request, err := s.claimLookUp(ctx, r)
	if err != nil || r.Status != payment.RefundPending {
		return r, err
	}

	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	report, err := s.Gateways[r.Gateway].QueryRefund(call, request)
	switch {
	case errors.Is(err, gateway.ErrNoSuchRefund):
		return r, nil
	case err != nil:
		s.releaseRefund(ctx, r)
		return r, gatewayError(r.Gateway, err)
	case report.Status == payment.RefundPending:
		s.releaseRefund(ctx, r)
		return r, order.Refuse("the gateway has this refund and may still pay it, so it cannot be abandoned")
	default:
		return r, cmp.Or(s.enterRefundAnswer(ctx, r, report, nil), order.Refuse("the gateway has this refund, and it %s; that is now on record", report.Status))
	}
}

// claimLookUp waits for a call that is under way, but not for the gateway's lag.
func (s *Shop) claimLookUp(ctx context.Context, r payment.Refund) (_ payment.Refund, request gateway.RefundRequest, err error) {
	for deadline := time.Now().Add(claimWaitMax); time.Now().Before(deadline); time.Sleep(claimPoll) {
		var waitUntil time.Time
		var lagging bool
		err := s.updateRefund(ctx, r, func(c *order.Change, current *payment.Refund) {
			waitUntil, lagging = time.Time{}, false
			if current.Status == payment.RefundPending {
				waitUntil, lagging = c.ClaimLookUp(current)
			}
			r, request = *current, s.refundCall(c.Order, *current)
		})
		if err != nil || waitUntil.IsZero() {
			return r, request, err
		}
		if lagging {
			wait := waitUntil.Sub(s.DB.Now()).Truncate(time.Second) + time.Second
			refusal := errs.New(errs.InProgress, "the refund was sent a moment ago, and the gateway may not show it yet; sending is paused, so try again in %s", wait)
			refusal.RetryAfter = wait
			return r, request, refusal
		}
	}
	return r, request, refundBeingSent()
}

// releaseRefund lets the workers have a refund again. If this fails, the claim lapses.
func (s *Shop) releaseRefund(ctx context.Context, claimed payment.Refund) {
	ctx, cancel := afterCall(ctx)
	defer cancel()
	_ = s.updateRefund(ctx, claimed, func(c *order.Change, _ *payment.Refund) { c.Release(claimed) })
}

func refundBeingSent() error {
	return errs.New(errs.InProgress, "the refund is being sent to the gateway just now; try again")
}
