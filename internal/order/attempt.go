package order

import (
	"cmp"
	"errors"
	"time"

	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

const (
	attemptLifeMax      = 2 * time.Hour // A QR code lasts that long at Alipay and WeChat Pay.
	attemptsPerOrderMax = 100
	// claimLife outlasts a call to a gateway, and the commit of its answer.
	claimLife = payment.CallTimeout + 2*time.Second
)

// StartAttempt returns the order's live attempt of the wanted gateway and method. If there is none, it
// adds the wanted one, whose number and details the caller has chosen. Without an amount it is for what is outstanding.
func (c *Change) StartAttempt(byCustomer bool, wanted payment.Attempt) (_ *payment.Attempt, created bool, err error) {
	if _, err := c.Next(ActionPay); err != nil {
		return nil, false, err
	}
	if c.Status == Authorized {
		return nil, false, Refuse("the order's money is held already; capture it, or cancel the order")
	}
	wanted.ExpiresAt = c.AttemptExpiry(c.Now)
	if !wanted.ExpiresAt.After(c.Now) {
		return nil, false, Refuse("cannot pay an order that has expired")
	}
	wanted.Amount = cmp.Or(wanted.Amount, c.AmountOutstanding)
	if err := c.checkPart(wanted.Amount); err != nil {
		return nil, false, err
	}
	wanted.Deposit = wanted.Amount < c.AmountOutstanding
	wanted.OrderNo = c.OrderNo
	wanted.Status = payment.AttemptPending
	wanted.Currency = c.Currency
	wanted.Hold = c.PaymentTerms == Authorize && c.Status == Init
	wanted.Subject = c.Items[0].Name
	wanted.CreatedAt = c.Now

	// The checkout page must not send its visitor through an attempt that ends where a customer chose.
	serves := func(a payment.Attempt) bool { return c.serves(a, wanted) && (byCustomer || !a.ReturnByCustomer) }
	if live := find(c.Attempts, serves); live != nil {
		return live, false, nil
	}
	if len(c.Attempts) >= attemptsPerOrderMax {
		return nil, false, errs.New(errs.RateLimited, "an order may have %d attempts", attemptsPerOrderMax)
	}
	// The job also finishes the call that follows, if this instance dies first.
	c.schedule(AttemptQueue, wanted.Gateway, wanted.AttemptNo, min(c.policy.FirstPoll, claimLife))
	return add(&c.Attempts, wanted), true, nil
}

// AttemptExpiry is when an attempt that starts now would end.
func (o Order) AttemptExpiry(now time.Time) time.Time {
	if o.Expires() {
		return now.Add(min(attemptLifeMax, o.ExpiresAt.Sub(now)))
	}
	return now.Add(attemptLifeMax)
}

// serves reports whether a customer who wants one attempt can be given another, which exists.
func (c *Change) serves(a, wanted payment.Attempt) bool {
	if a.Gateway != wanted.Gateway || a.Method != wanted.Method || a.Amount != wanted.Amount {
		return false
	}
	if a.Method == payment.MethodJSAPI && a.PayerID != wanted.PayerID {
		return false
	}
	linkLife := cmp.Or(c.policy.Gateways[a.Gateway].LinkLife[a.Method], attemptLifeMax)
	return a.Live(c.Now) && c.Now.Sub(a.CreatedAt) < linkLife
}

// ClaimAttempt reports whether this instance is the one to create an attempt at its gateway. A second
// call could end the link that the first has made.
func (c *Change) ClaimAttempt(a *payment.Attempt) bool {
	if a.Checkout != nil || !a.Live(c.Now) || a.Claimed(c.Now) {
		return false
	}
	a.ClaimedUntil = new(c.Now.Add(claimLife))
	return true
}

// EnterCheckout enters the answer to the call that creates a claimed attempt, and ends the claim.
func (c *Change) EnterCheckout(claimed payment.Attempt, checkout payment.Checkout, callErr error) payment.Attempt {
	a := c.Attempt(claimed.AttemptNo)
	if a.Claimed(c.Now) && !a.ClaimedUntil.Equal(*claimed.ClaimedUntil) {
		return *a // This call outlasted its claim. The one that is under way now may end its link, so that one's answer counts.
	}
	rejection, rejected := errors.AsType[*payment.Rejection](callErr)
	a.ClaimedUntil = nil
	switch {
	case a.Checkout != nil:
		// This call outlasted its claim, and another was first.
	case callErr == nil:
		a.Checkout = &checkout
		a.LastError = ""
	case rejected && a.Status.To(payment.AttemptFailed) == payment.Legal:
		a.Status = payment.AttemptFailed
		a.Refused = !rejection.OnlyThisAttempt
		a.LastError = valid.Clip(callErr.Error())
	default:
		a.LastError = valid.Clip(callErr.Error())
	}
	if !a.Live(c.Now) {
		c.watch(*a) // It may have been closed here before it existed there.
	}
	return *a
}

// EnterPoll enters that a poll found an attempt still open, or why it found nothing.
func (c *Change) EnterPoll(attemptNo, failure string) {
	if a := c.Attempt(attemptNo); a.Status == payment.AttemptPending {
		a.LastError = valid.Clip(failure)
	}
}

// EnterClosed enters that the gateway will take no money for an attempt, and holds none. If it had the
// order's hold, the order ends.
func (c *Change) EnterClosed(attemptNo, reason string) error {
	a := c.Attempt(attemptNo)
	if a.Status.To(payment.AttemptClosed) != payment.Legal {
		return nil
	}
	if !a.Hold {
		a.LastError = ""
	}
	if a == c.Hold() {
		a.LastError = cmp.Or(reason, "the hold lapsed, or was released at the gateway")
	}
	a.Status = payment.AttemptClosed
	a.CaptureAmount = 0
	return c.cancelIfUnheld()
}

// enterFailure ends an attempt unpaid. It leaves the order alone, which another attempt may have paid,
// unless this one had its hold.
func (c *Change) enterFailure(a *payment.Attempt, reason string) (payment.Outcome, error) {
	if !a.Holds() && a.Status.To(payment.AttemptFailed) != payment.Legal {
		return payment.RepeatStoppedBy(errs.LayerState), nil
	}
	c.watch(*a) // The worker closes it at the gateway, to make sure that it cannot be paid after all.
	if a.Holds() {
		return payment.Fresh, c.EnterClosed(a.AttemptNo, reason)
	}
	a.Status = payment.AttemptFailed
	a.LastError = cmp.Or(reason, "the payment failed")
	return payment.Fresh, nil
}

// markPaid ends an attempt as paid, if there is one.
func (c *Change) markPaid(a *payment.Attempt) {
	if a != nil && a.Status.To(payment.AttemptPaid) == payment.Legal {
		a.Status = payment.AttemptPaid
		a.LastError = ""
		c.JobsDone = append(c.JobsDone, job.Job{Queue: AttemptQueue, Subject: a.AttemptNo})
	}
}

// closeAttempts has the order's open attempts closed at their gateways, and its hold released.
func (c *Change) closeAttempts() { c.closeAttemptsBut(nil) }

func (c *Change) closeAttemptsBut(kept *payment.Attempt) {
	for i, a := range c.Attempts {
		if &c.Attempts[i] != kept && a.ClosingAt == nil && a.Status.To(payment.AttemptClosed) == payment.Legal {
			c.Attempts[i].ClosingAt = &c.Now
			c.watch(a)
		}
	}
}

// watch has a worker look at an attempt now.
func (c *Change) watch(a payment.Attempt) { c.schedule(AttemptQueue, a.Gateway, a.AttemptNo, 0) }
