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

// Cancel ends an unpaid order. Its credit returns, and so do its parts, and its units that have not shipped.
func (c *Change) Cancel(reason CancelReason) error {
	if _, err := c.Next(ActionCancel); err != nil {
		return err
	}
	if c.HasShipped() && reason == ByCustomer {
		return Refuse("only the shop can cancel an order of which something has shipped")
	}
	if err := c.checkNoCapture("cancel the order"); err != nil {
		return err
	}
	c.CancelReason = reason
	c.dropWaitingUnits()
	if err := c.move(ActionCancel); err != nil {
		return err
	}
	c.moveCredit(credit.Movement{Kind: credit.Returned, Amount: c.CreditAmount, Actor: c.Actor})
	c.closeAttempts()
	c.clearHoldCases("The order was cancelled.")
	return c.returnParts()
}

// returnParts gives back what was paid towards an order that is cancelled, or has a person do so.
func (c *Change) returnParts() error {
	for _, p := range c.appliedPayments() {
		left := min(p.Refundable(), c.Funds().Refundable())
		if left == 0 {
			continue
		}
		if !c.policy.CanCall(p.Gateway) {
			detail := money.Display(left, p.Currency) + " was paid towards an order that is now cancelled. " +
				"Pay it back and record that as a refund of the order, or dismiss this case if the shop keeps it."
			c.openCase(paymentCase(*p, CasePartPayment, detail), p.Gateway, p.PayNo)
			continue
		}
		r := payment.Refund{RefundNo: refundNoOf(*p, "cancelled"), Amount: left, Origin: payment.OriginAutomatic, Reason: "the order was cancelled"}
		if _, err := c.beginRefund(*p, r); err != nil {
			return err
		}
	}
	return nil
}

// OverdueAt is the SQL condition for the orders that expire, and whose time is up.
const OverdueAt = "status = 'INIT' AND expires_at <= ? AND amount_outstanding = amount - credit_amount"

// Expire ends an unpaid order whose time is up. It has the attempts closed first, since one may turn out
// paid. A later call cancels the order, when the gateways have answered or the grace period is over.
func (c *Change) Expire() error {
	if !c.Expires() || c.Now.Before(c.ExpiresAt) {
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
