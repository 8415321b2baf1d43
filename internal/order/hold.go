package order

// An order on the terms "authorize" has its money held first and captured later. The hold lives on the
// attempt that made it. An AUTHORIZED order has exactly one hold that is not being released.

import (
	"cmp"
	"fmt"
	"time"

	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

const (
	// usualHoldLife is guessed of a hold whose gateway does not say when it lapses.
	usualHoldLife = 7 * 24 * time.Hour
	// lapseWarning is how long before a hold lapses a person is told.
	lapseWarning = 24 * time.Hour
)

// Hold returns the attempt that holds the money of an AUTHORIZED order, or nil.
func (o Order) Hold() *payment.Attempt {
	return find(o.Attempts, func(a payment.Attempt) bool { return a.Holds() && a.ClosingAt == nil })
}

// isOwnHold reports whether an attempt has the order's hold, or will have when the notice of it arrives.
func (o Order) isOwnHold(a *payment.Attempt) bool {
	return a == o.Hold() || a.Hold && a.Status == payment.AttemptPending && o.Can(ActionAuthorize)
}

// enterHold enters that a gateway holds an attempt's money. A hold that the order cannot use is released unasked.
func (c *Change) enterHold(n payment.Notice, a *payment.Attempt) (payment.Outcome, error) {
	if a.HoldNo != "" && a.HoldNo != n.PayNo {
		// orderd releases a hold by its attempt, so it cannot release this one.
		detail := fmt.Sprintf("Attempt %s is on record with the hold %s. The gateway has since reported the hold %s for it. "+
			"Look both up there: the customer's money may be held twice.", a.AttemptNo, a.HoldNo, n.PayNo)
		c.openCase(attemptCase(*a, CaseContradiction, detail), a.AttemptNo, n.PayNo)
	}
	if a.HoldNo != "" || a.Status.To(payment.AttemptAuthorized) != payment.Legal {
		return payment.RepeatStoppedBy(errs.LayerState), nil
	}
	a.LastError = c.whyUnwanted(n, *a)
	a.Status = payment.AttemptAuthorized
	a.HoldNo = n.PayNo
	a.HoldExpiresAt = new(cmp.Or(n.HoldExpiresAt, n.OccurredAt.Add(usualHoldLife)).UTC().Truncate(time.Microsecond))
	a.ExpiryGuessed = n.HoldExpiresAt.IsZero()
	a.ClosingAt = &c.Now
	c.watch(*a)
	if a.LastError != "" {
		return payment.Fresh, nil
	}

	a.ClosingAt = nil
	c.closeAttemptsBut(a)
	c.AuthorizationExpiresAt = a.HoldExpiresAt
	return payment.Fresh, c.move(ActionAuthorize)
}

// whyUnwanted returns "" for a hold that is to become the order's own.
func (o Order) whyUnwanted(n payment.Notice, a payment.Attempt) string {
	switch {
	case !o.Can(ActionAuthorize):
		return fmt.Sprintf("the hold came when the order was %s, so orderd releases it", o.Status)
	case a.Status != payment.AttemptPending:
		return "the hold came after its attempt had ended, so orderd releases it"
	case n.Amount != a.Amount || n.Currency != a.Currency:
		return fmt.Sprintf("the hold is of %s and not of %s, so orderd releases it",
			money.Display(n.Amount, n.Currency), money.Display(a.Amount, a.Currency))
	default:
		return ""
	}
}

// EnterHoldExpiry enters the gateway's word on when a known hold lapses.
func (c *Change) EnterHoldExpiry(attemptNo string, at time.Time) {
	a := c.Attempt(attemptNo)
	if a != c.Hold() {
		return
	}
	a.ExpiryGuessed = false
	// A gateway may give fractions of a second in one place and not in another.
	if at.Sub(*a.HoldExpiresAt).Abs() < time.Second {
		return
	}
	a.HoldExpiresAt = &at
	c.AuthorizationExpiresAt = &at
	c.nextVersion(event.OrderUpdated)
	c.clearCases("The gateway has given the hold another time.", ofKind(CaseAuthorizationExpiring))
	c.watch(*a)
}

// KeepHoldDeadlines warns of a hold that is about to lapse, and gives up one that has. askedAt is when the
// gateway was last asked. It returns when the hold must next be looked at, or zero if it has ended.
func (c *Change) KeepHoldDeadlines(attemptNo string, askedAt time.Time, answered bool) (next time.Time, err error) {
	a := c.Attempt(attemptNo)
	if !a.Holds() {
		return next, nil
	}
	if a.ClosingAt != nil {
		return c.Now, nil
	}
	warnAt := a.HoldExpiresAt.Add(-lapseWarning)
	giveUpAt := *a.HoldExpiresAt
	if !answered {
		giveUpAt = giveUpAt.Add(c.policy.ExpiryGrace) // It may have been captured in the dashboard.
	}

	switch {
	case askedAt.Before(warnAt):
		return warnAt, nil
	case askedAt.Before(giveUpAt):
		c.warnOfLapse(*a)
		return giveUpAt, nil
	case a.Status == payment.AttemptCapturing || a.ExpiryGuessed:
		// The capture may have arrived in time, or the hold may last longer. Only the gateway can say.
		c.warnOfLapse(*a)
		return c.Now.Add(lapseWarning), nil
	default:
		// It is released all the same, in case it still stands.
		a.ClosingAt = &c.Now
		a.LastError = "the hold lapsed"
		return c.Now, c.cancelIfUnheld()
	}
}

func (c *Change) warnOfLapse(a payment.Attempt) {
	held, lapsesAt := money.Display(a.Amount, a.Currency), a.HoldExpiresAt.UTC().Format(time.DateTime)
	detail := fmt.Sprintf("The hold of %s lasts until %s UTC. Unless the gateway has captured it by then, the order is cancelled.", held, lapsesAt)
	if a.ExpiryGuessed {
		detail = fmt.Sprintf("The gateway has not said how long the hold of %s lasts. A card's would lapse at about %s UTC. "+
			"The order is cancelled when the gateway says that it has.", held, lapsesAt)
	}
	c.openCase(attemptCase(a, CaseAuthorizationExpiring, detail), a.AttemptNo, lapsesAt)
}

// cancelIfUnheld ends an AUTHORIZED order whose hold is gone.
func (c *Change) cancelIfUnheld() error {
	if c.Status != Authorized || c.Hold() != nil {
		return nil
	}
	defer c.actAs(event.System)()
	return c.Cancel(Expired)
}

// clearHoldCases closes the cases about the order's hold, once they are no longer true.
func (c *Change) clearHoldCases(why string) {
	c.clearCases(why, ofKind(CaseAuthorizationExpiring, CaseCaptureFailed))
}
