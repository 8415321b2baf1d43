package order

import (
	"fmt"
	"strconv"
	"time"

	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// enterPayment enters money that has arrived at a gateway. It is recorded whatever the order's state,
// since a callback cannot be told no. The attempt is nil if the notice names none of the order's.
func (c *Change) enterPayment(n payment.Notice, a *payment.Attempt, kept []payment.EarlyNotice) (payment.Outcome, error) {
	reported := payment.Payment{
		Gateway:   n.Gateway,
		PayNo:     n.PayNo,
		OrderNo:   n.OrderNo,
		AttemptNo: n.AttemptNo,
		Amount:    n.Amount,
		Currency:  n.Currency,
		PaidAt:    n.OccurredAt,
		CreatedAt: c.Now,
	}
	if a == nil {
		// A capture that names no attempt is known by the number of its hold.
		a = find(c.Attempts, func(a payment.Attempt) bool { return reported.Is(a.Gateway, a.HoldNo) })
	}

	// The payNo. A number that is on record is a repeat.
	if first := c.Payment(n.Gateway, n.PayNo); first != nil {
		return payment.RepeatStoppedBy(errs.LayerPayNo), c.repeatPayment(first, reported, a)
	}
	return payment.Fresh, c.place(add(&c.Payments, reported), a, kept)
}

// place decides what becomes of a payment, and does that.
func (c *Change) place(p *payment.Payment, a *payment.Attempt, kept []payment.EarlyNotice) error {
	p.Disposition = c.dispositionOf(*p, a)
	c.markPaid(a)
	if p.Disposition != payment.Applied {
		return c.setAside(p, kept)
	}
	if err := c.pay(p.PaidAt); err != nil {
		return err
	}
	c.checkCaptured(*p, a)
	return c.ApplyKept(kept)
}

// dispositionOf lets the state machine judge first. Only an order that is waiting for this very amount is paid by it.
func (o Order) dispositionOf(p payment.Payment, a *payment.Attempt) payment.Disposition {
	switch {
	case !o.Exists():
		return payment.UnknownOrder
	case o.Passed(ActionPay):
		return payment.Duplicate
	case !o.Can(ActionPay):
		return payment.Late
	case p.Currency != o.Currency:
		return payment.Mismatch
	case p.Amount == o.AmountDue():
		return payment.Applied
	case p.Amount < o.AmountDue() && o.isOwnHold(a):
		return payment.Applied // Part of the hold was captured.
	default:
		return payment.Mismatch
	}
}

// pay marks the order paid, by its credit and its payments, and has its other attempts closed.
func (c *Change) pay(paidAt time.Time) error {
	next, err := c.Next(ActionPay)
	if err != nil {
		return err
	}
	c.Status = next
	c.PaidAt = &paidAt
	c.AmountPaid = c.Funds().Received
	c.nextVersion(event.OrderPaid)
	c.closeAttempts()
	c.clearHoldCases("The order was paid.")
	return nil
}

// repeatPayment hears of a payment that is on record. The first report stands, but a second that
// disagrees with it is not swallowed: it opens a case.
func (c *Change) repeatPayment(first *payment.Payment, again payment.Payment, a *payment.Attempt) error {
	// Either report may leave out the attempt, and one that names a lost attempt may not know the order.
	sameOrder := first.OrderNo == again.OrderNo || again.OrderNo == ""
	sameAttempt := first.AttemptNo == again.AttemptNo || first.AttemptNo == "" || again.AttemptNo == ""
	if !sameOrder || !sameAttempt || first.Amount != again.Amount || first.Currency != again.Currency {
		detail := fmt.Sprintf("The payment is on record as %s. The gateway has since reported it as %s.", summary(*first), summary(again))
		c.contradict(*first, detail, again.OrderNo, strconv.FormatInt(again.Amount, 10), again.Currency)
		return nil
	}
	if a == nil || first.AttemptNo != "" {
		return nil
	}
	// The first report did not say which attempt was paid, and this one does.
	if a.Hold {
		return c.recogniseCapture(first, a)
	}
	c.markPaid(a)
	return nil
}

func summary(p payment.Payment) string {
	text := fmt.Sprintf("%s for order %q", money.Display(p.Amount, p.Currency), p.OrderNo)
	if p.AttemptNo != "" {
		text += " by attempt " + p.AttemptNo
	}
	return text
}

// RecordPayment pays the order on the word of staff. A person can be told no, so all that would not pay
// the order is refused.
func (c *Change) RecordPayment(p payment.Payment) (payment.Payment, error) {
	if _, err := c.Next(ActionPay); err != nil {
		return p, err
	}
	if p.Amount != c.AmountDue() {
		return p, errs.Invalid("amount is %s, but the amount due is %s", money.Display(p.Amount, c.Currency), money.Display(c.AmountDue(), c.Currency))
	}
	p.Gateway = payment.GatewayOffline
	p.OrderNo = c.OrderNo
	p.Disposition = payment.Applied
	p.Currency = c.Currency
	p.Actor = c.Actor
	p.CreatedAt = c.Now
	c.Payments = append(c.Payments, p)
	return p, c.pay(p.PaidAt)
}
