package order

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// partsMax bounds an order's payments, which are loaded with it.
const partsMax = 200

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
	if a != nil {
		reported.AttemptNo = cmp.Or(n.AttemptNo, a.AttemptNo)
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
	if isCapture := a != nil && a.Hold; isCapture {
		c.pay(p.PaidAt) // What was not captured is let go.
	} else {
		c.followOutstanding(p.PaidAt)
	}
	c.checkCaptured(*p, a)
	return c.ApplyKept(kept)
}

// dispositionOf lets the state machine judge first. Only an amount that the order is waiting for is applied.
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
	case p.Amount == o.AmountOutstanding:
		return payment.Applied
	case a == nil:
		return payment.Mismatch
	case p.Amount < o.AmountOutstanding && o.isOwnHold(a):
		return payment.Applied // Part of the hold was captured.
	case p.Amount != a.Amount:
		return payment.Mismatch
	case p.Amount < o.AmountOutstanding && a.Deposit:
		return payment.Applied
	default:
		return payment.Duplicate // The customer paid what was asked, but the order has changed since.
	}
}

// checkPart refuses an amount that the order could not take as its next payment.
func (o Order) checkPart(amount int64) error {
	switch {
	case amount > o.AmountOutstanding:
		return errs.Invalid("amount is %s, but the amount due is %s", money.Display(amount, o.Currency), money.Display(o.AmountOutstanding, o.Currency))
	case amount < o.AmountOutstanding && o.PaymentTerms == Authorize:
		return errs.Invalid("amount is a part, and an order on the payment_terms authorize takes no parts")
	case amount < o.AmountOutstanding && len(o.Payments) >= partsMax:
		return errs.Invalid("the order has had %d payments, so this one must be of all that is outstanding", partsMax)
	default:
		return nil
	}
}

// followOutstanding follows a change in what an unpaid order is waiting for. If that is nothing, it is paid.
// If not, the attempts for the old amount are closed, and a hold stays.
func (c *Change) followOutstanding(at time.Time) {
	if c.outstanding() == 0 && c.Can(ActionPay) {
		c.pay(at)
		return
	}
	c.nextVersion(event.OrderUpdated)
	c.closeAttemptsBut(c.Hold())
}

// pay marks an order paid that can be, as of its last payment, and has its other attempts closed.
func (c *Change) pay(at time.Time) {
	for _, p := range c.appliedPayments() {
		if p.PaidAt.After(at) {
			at = p.PaidAt
		}
	}
	c.Status, _ = c.judge(ActionPay)
	c.PaidAt = &at
	c.nextVersion(event.OrderPaid)
	c.closeAttempts()
	c.clearHoldCases("The order was paid.")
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
	return c.recogniseAttempt(first, a)
}

// recogniseAttempt enters which attempt a payment on record was for, and judges a mismatch again. Without its
// attempt, a deposit, a part of a hold or the amount from before a drop looked like a wrong amount.
func (c *Change) recogniseAttempt(p *payment.Payment, a *payment.Attempt) error {
	p.AttemptNo = a.AttemptNo
	why := "The payment was of the amount that its attempt asked for."
	if a.Hold {
		why = "The payment was a capture of the order's hold."
	}
	asAsked := p.Amount == a.Amount && p.Currency == a.Currency
	explained := asAsked || c.dispositionOf(*p, a) == payment.Applied
	if p.Disposition == payment.Mismatch && explained && c.reclaim(*p, why) {
		return c.place(p, a, nil)
	}
	c.markPaid(a)
	if p.Disposition == payment.Applied {
		c.checkCaptured(*p, a)
	}
	return c.cancelIfUnheld() // If the attempt had the order's hold, that is gone.
}

func summary(p payment.Payment) string {
	text := fmt.Sprintf("%s for order %q", money.Display(p.Amount, p.Currency), p.OrderNo)
	if p.AttemptNo != "" {
		text += " by attempt " + p.AttemptNo
	}
	return text
}
