package order

// Cash and bank transfers are entered on the word of staff. Unlike a gateway a person can be told no, and can be wrong.

import (
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// prepaymentMax is how long before its order a payment can have been made. An older date is a likely slip.
const prepaymentMax = 30 * 24 * time.Hour

// RecordPayment pays what is outstanding or, if partial, some of it.
func (c *Change) RecordPayment(p payment.Payment, partial bool) (payment.Payment, error) {
	if _, err := c.Next(ActionPay); err != nil {
		return p, err
	}
	if p.Amount < c.AmountOutstanding && !partial {
		return p, errs.Invalid("amount is %s, but the amount due is %s: send partial if a part is meant",
			money.Display(p.Amount, c.Currency), money.Display(c.AmountOutstanding, c.Currency))
	}
	if err := c.checkPart(p.Amount); err != nil {
		return p, err
	}
	if p.PaidAt.Before(c.CreatedAt.Add(-prepaymentMax)) {
		return p, errs.Invalid("paid_at is over 30 days before the order was made, on %s", c.CreatedAt.Format(time.DateOnly))
	}
	p.Gateway = payment.GatewayOffline
	p.OrderNo = c.OrderNo
	p.Disposition = payment.Applied
	p.Currency = c.Currency
	p.Actor = c.Actor
	p.CreatedAt = c.Now
	c.Payments = append(c.Payments, p)
	c.followOutstanding(p.PaidAt)
	return p, nil
}

// CheckVoid refuses to void a payment of which something has gone back.
func (o Order) CheckVoid(p payment.Payment) error {
	reliesOnIt := func(r payment.Refund) bool { return p.Is(r.Gateway, r.PayNo) || r.PayNo == "" || r.CreditAmount > 0 }
	if i := slices.IndexFunc(o.Refunds, reliesOnIt); i >= 0 {
		return Refuse("cannot void the payment: refund %s has given some of it back", o.Refunds[i].RefundNo)
	}
	return nil
}

// Void undoes an offline payment, so that its amount is outstanding again.
func (c *Change) Void(p *payment.Payment, reason string) error {
	if err := c.CheckVoid(*p); err != nil {
		return err
	}
	if c.IsPaid() {
		action := ActionVoid
		if c.PaymentTerms != OnDelivery && !c.HasShipped() {
			action = ActionReopen
		}
		c.Status, _ = c.judge(action) // A REFUNDED order has no such edge, and stays as it is.
		c.PaidAt = nil
		c.AmountWaived = max(0, c.AmountDue()-c.Funds().Kept())
	}
	if c.Status == Init {
		c.ExpiresAt = c.Now.Add(max(c.policy.OrderLife, c.ExpiresAt.Sub(c.Now))).Truncate(time.Microsecond)
	}
	p.VoidedAt = &c.Now
	p.VoidedBy = c.Actor
	p.VoidReason = reason
	c.nextVersion(event.OrderUpdated)
	c.closeAttempts()
	c.Events = append(c.Events, Event{Type: event.PaymentVoided, Actor: c.Actor, Payment: new(*p)})
	c.clearCases("The payment was voided.", ofPayment(*p, CasePartPayment))
	if c.AmountOutstanding == 0 && c.Can(ActionPay) {
		c.pay(c.Now) // The other payments cover it, since money that had gone back has returned.
	}
	return nil
}
