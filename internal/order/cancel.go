package order

import (
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// CancelReason says who ended an unpaid order.
type CancelReason string

const (
	Expired    CancelReason = "expired"
	ByCustomer CancelReason = "customer"
	ByShop     CancelReason = "shop"
)

// Cancel ends an unpaid order. Its credit returns, and so do its units that have not shipped.
func (c *Change) Cancel(reason CancelReason) error {
	if _, err := c.Next(ActionCancel); err != nil {
		return err
	}
	if c.HasShipped() && reason == ByCustomer {
		return refuse("only the shop can cancel an order of which something has shipped")
	}
	if a := c.Hold(); a != nil && a.Status == payment.AttemptCapturing {
		return refuse("cannot cancel the order: a capture of %s is under way; refund it once it is paid", money.Display(a.CaptureAmount, a.Currency))
	}
	c.CancelReason = reason
	c.dropWaitingUnits()
	if err := c.move(ActionCancel); err != nil {
		return err
	}
	c.moveCredit(credit.Movement{Kind: credit.Returned, Amount: c.CreditAmount, Actor: c.Actor})
	c.closeAttempts()
	c.clearHoldCases("The order was cancelled.")
	return nil
}

// Expire ends an unpaid order whose time is up. It has the attempts closed first, since one may turn out
// paid. A later call cancels the order, when the gateways have answered or the grace period is over.
func (c *Change) Expire() error {
	if c.Status != Init || c.Now.Before(c.ExpiresAt) {
		return nil
	}
	mayBePaid := func(a payment.Attempt) bool {
		return a.Status == payment.AttemptPending && (a.ClosingAt == nil || c.Now.Sub(*a.ClosingAt) < c.policy.ExpiryGrace)
	}
	if find(c.Attempts, mayBePaid) != nil {
		c.closeAttempts()
		return nil
	}
	defer c.actAs(event.System)()
	return c.Cancel(Expired)
}

// RestockParcels puts the shipped goods of a cancelled order back in stock. It reports whether any were still out.
func (c *Change) RestockParcels() (returned bool) {
	for _, l := range c.Lines() {
		if l.SKU != "" && l.Returned < l.Shipped {
			c.progress(l.Number).Returned = l.Shipped
			returned = true
		}
	}
	return returned
}
