package shop

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/gateway"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
	"orderd/internal/store"
)

const (
	// linkOverhang covers gateways that keep a link payable a little past the time they were given.
	linkOverhang = 5 * time.Minute
	syncCallsMax = 10
)

// watchAttempt follows an attempt until it is paid or can no longer be, so that a lost callback
// never loses a payment.
func (s *Shop) watchAttempt(ctx context.Context, j job.Job) error {
	a, issued, err := s.Store.Attempt(ctx, j.Lane, j.Subject)
	if !issued || a.Status == payment.AttemptPaid {
		return err
	}
	if a.HoldNo != "" {
		return s.watchHold(ctx, a)
	}
	live := a.Live(s.DB.Now())
	if live && a.Checkout == nil {
		return cmp.Or(s.finishCreating(ctx, a), job.ErrNotYet)
	}
	if !live && s.turnsOutHeld(ctx, a) {
		return job.ErrNotYet
	}
	state, err := s.inquire(ctx, a, !live)
	switch {
	case err != nil:
		return err
	case state == gateway.RemotePaid, state == gateway.RemoteClosed:
		return nil
	case state == gateway.RemoteUnknown && !live && (a.Checkout == nil || s.DB.Now().After(a.ExpiresAt.Add(linkOverhang))):
		return nil // Nobody has a link that could still bring it into being.
	default:
		return job.ErrNotYet
	}
}

// finishCreating makes the call that a request failed at, or died in. It leaves one that is under way alone.
func (s *Shop) finishCreating(ctx context.Context, a payment.Attempt) error {
	var claimed bool
	err := s.updateAttempt(ctx, a, func(c *order.Change) error {
		current := c.Attempt(a.AttemptNo)
		claimed = c.ClaimAttempt(current)
		a = *current
		return nil
	})
	if err == nil && claimed {
		_, err = s.createAtGateway(ctx, a)
	}
	return err
}

// turnsOutHeld asks once more about an attempt that is about to be closed. Closing would release a hold
// whose callback was lost, although its order may still want it. A failed query does not stop the close.
func (s *Shop) turnsOutHeld(ctx context.Context, a payment.Attempt) bool {
	if !a.Hold || a.Status != payment.AttemptPending || a.Checkout == nil {
		return false
	}
	state, _ := s.inquire(ctx, a, false)
	return state == gateway.RemoteAuthorized
}

// QueryAttempt asks a gateway about one of its attempts, and records nothing.
func (s *Shop) QueryAttempt(ctx context.Context, name, attemptNo string) (gateway.AttemptReport, error) {
	a, issued, err := s.Store.Attempt(ctx, name, attemptNo)
	if !issued {
		return gateway.AttemptReport{}, cmp.Or(err, db.NotFound("attempt", attemptNo))
	}
	return gateway.QueryAttempt(ctx, s.Gateways[name], s.attemptCall(a))
}

// inquire asks the gateway about an attempt, or to close it, and enters the answer.
func (s *Shop) inquire(ctx context.Context, a payment.Attempt, closeIt bool) (gateway.RemoteState, error) {
	ask := gateway.QueryAttempt
	if closeIt {
		ask = gateway.CloseAttempt
	}
	report, callErr := ask(ctx, s.Gateways[a.Gateway], s.attemptCall(a))
	if callErr != nil {
		return "", cmp.Or(s.enterPoll(ctx, a, callErr.Error()), gatewayError(a.Gateway, callErr))
	}
	return report.State, s.enterReport(ctx, a, report, closeIt)
}

// enterReport enters what a call to the gateway has found of an attempt. News of money is a notice like any other.
func (s *Shop) enterReport(ctx context.Context, a payment.Attempt, report gateway.AttemptReport, closing bool) (err error) {
	n := payment.Notice{Gateway: a.Gateway, AttemptNo: a.AttemptNo, PayNo: report.PayNo, Amount: report.Amount, Currency: report.Currency}
	held := a.Hold && report.State == gateway.RemoteAuthorized
	switch {
	case report.State == gateway.RemotePaid:
		n.Type, n.OccurredAt = payment.PaymentSucceeded, report.PaidAt
		_, err = s.EnterNotice(ctx, n)
	case held && a.HoldNo == "":
		n.Type, n.HoldExpiresAt = payment.PaymentHeld, report.HoldExpiresAt
		_, err = s.EnterNotice(ctx, n)
	case held && !report.HoldExpiresAt.IsZero():
		if err := valid.Time("expires_at", report.HoldExpiresAt); err != nil {
			return gatewayError(a.Gateway, err)
		}
		err = s.updateAttempt(ctx, a, func(c *order.Change) error {
			c.EnterHoldExpiry(a.AttemptNo, db.Stamp(report.HoldExpiresAt))
			return nil
		})
	case report.State == gateway.RemoteClosed, report.State == gateway.RemoteUnknown && closing:
		err = s.updateAttempt(ctx, a, func(c *order.Change) error { return c.EnterClosed(a.AttemptNo, "") })
	default:
		err = s.enterPoll(ctx, a, "")
	}
	return err
}

// enterPoll loads the order only if the poll has news, which most have not.
func (s *Shop) enterPoll(ctx context.Context, a payment.Attempt, failure string) error {
	if a.Status != payment.AttemptPending || failure == a.LastError {
		return nil
	}
	return s.updateAttempt(ctx, a, func(c *order.Change) error {
		c.EnterPoll(a.AttemptNo, failure)
		return nil
	})
}

// SyncOrder asks the gateways about an order's unpaid attempts now, and answers with the order. A gateway
// that does not answer is an error only while the order's fate depends on it.
func (s *Shop) SyncOrder(ctx context.Context, r Request, orderNo string) (Answer, error) {
	if err := s.checkReach(ctx, r.By, orderNo); err != nil {
		return Answer{}, err
	}
	return s.doOutside(ctx, r, func() (Answer, error) {
		o, err := s.Store.Load(ctx, store.Order(orderNo))
		if err != nil {
			return Answer{}, err
		}
		failure := s.syncAttempts(ctx, o.Attempts)
		return s.change(ctx, Request{By: r.By}, store.Order(orderNo), func(c *order.Change) (reply, error) {
			if c.Can(order.ActionPay) && failure != nil {
				return reply{}, failure
			}
			return theOrder, r.admit(c.Order, orderNo)
		})
	})
}

func (s *Shop) syncAttempts(ctx context.Context, attempts []payment.Attempt) error {
	var calls errgroup.Group
	calls.SetLimit(syncCallsMax)
	for _, a := range attempts {
		if a.Status == payment.AttemptPaid || a.Checkout == nil || !s.Policy.CanCall(a.Gateway) {
			continue
		}
		calls.Go(func() error {
			err := errs.CatchPanic(func() error { return s.syncAttempt(ctx, a) })
			if a.Status == payment.AttemptPending || a.Holds() {
				return err
			}
			return nil
		})
	}
	return calls.Wait()
}

func (s *Shop) syncAttempt(ctx context.Context, a payment.Attempt) error {
	leave, err := s.waitOn(a.Gateway)
	if err != nil {
		return err
	}
	defer leave()
	_, err = s.inquire(ctx, a, false)
	return err
}
