package order

// This is the one account of an order's money. Every total is counted anew from its payments, refunds and
// disputes, so no rule adds to a total or takes from it.

import (
	"slices"

	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// Funds is what was received, and what has gone back by every means: through a gateway or its dashboard,
// offline, to store credit, or in a dispute.
type Funds struct {
	Received int64
	Refunded int64 // This has reached the customer,
	Pending  int64 // and this still may.
	Disputed int64 // This is the open disputes.
	Lost     int64
	// ToCredit is the part of Refunded and Pending that is store credit, which no gateway knows of.
	ToCredit int64
}

// Promised is the refunds that have succeeded or still may.
func (f Funds) Promised() int64 { return f.Refunded + f.Pending }

// Gone is what the shop must reckon never to see again.
func (f Funds) Gone() int64 { return f.Promised() + f.Lost }

// Refundable is what can still be given back.
func (f Funds) Refundable() int64 { return max(0, f.Received-f.Gone()-f.Disputed) }

// Kept is what came in, and has not gone.
func (f Funds) Kept() int64 { return f.Received - f.Gone() }

// Funds counts the order's own money: its store credit once it is paid, and the payments that were applied to it.
func (o Order) Funds() (f Funds) {
	if o.IsPaid() {
		f.Received = o.CreditAmount
	}
	for _, p := range o.appliedPayments() {
		own := o.fundsOf(*p)
		f.Received += own.Received
		f.Disputed += own.Disputed
		f.Lost += own.Lost
	}
	for _, r := range o.OwnRefunds() {
		f.Refunded += r.Returned() + r.Credited()
		f.ToCredit += r.Credited()
		if r.Status == payment.RefundPending {
			f.Pending += r.Amount
			f.ToCredit += r.CreditAmount
		}
	}
	return f
}

// outstanding is what must still come before the order is paid. A part that has gone back is outstanding again.
func (o Order) outstanding() int64 {
	if o.IsPaid() || o.Ended() {
		return 0
	}
	return max(0, o.AmountDue()-o.covered())
}

// covered is what an unpaid order's payments count for. A waiver makes up only for money that is still gone.
func (o Order) covered() int64 {
	f := o.Funds()
	return min(f.Received, o.AmountWaived+max(0, f.Kept()))
}

// paid is what callers see as paid. Beside a part, that includes the store credit which waits for the rest.
func (o Order) paid() int64 {
	received := o.Funds().Received
	if received > 0 && !o.IsPaid() && o.Status != Cancelled {
		return received + o.CreditAmount
	}
	return received
}

// fundsOf counts one payment as its gateway would, without store credit.
func (o Order) fundsOf(p payment.Payment) Funds {
	f := Funds{Received: p.Amount}
	for _, r := range o.refundsOf(p) {
		f.Refunded += r.Returned()
		if r.Status == payment.RefundPending {
			f.Pending += r.PaymentPart()
		}
	}
	for _, d := range o.Disputes {
		if p.Is(d.Gateway, d.PayNo) && d.Status == payment.StatusDisputeOpen {
			f.Disputed += d.Amount
		}
		if p.Is(d.Gateway, d.PayNo) && d.Status == payment.StatusDisputeLost {
			f.Lost += d.Amount
		}
	}
	return f
}

func (o Order) appliedPayments() (applied []*payment.Payment) {
	for i, p := range o.Payments {
		if p.Disposition == payment.Applied && p.VoidedAt == nil {
			applied = append(applied, &o.Payments[i])
		}
	}
	return applied
}

// OwnRefunds leaves out the refunds of payments that did not pay the order.
func (o Order) OwnRefunds() []payment.Refund {
	return slices.DeleteFunc(slices.Clone(o.Refunds), func(r payment.Refund) bool {
		p := o.Payment(r.Gateway, r.PayNo)
		return p != nil && p.Disposition != payment.Applied
	})
}

func (o Order) refundsOf(p payment.Payment) (refunds []payment.Refund) {
	for i := range o.Refunds {
		if r := &o.Refunds[i]; p.Is(r.Gateway, r.PayNo) {
			refunds = append(refunds, *r)
		}
	}
	return refunds
}

// checkRefundable is the cap on every refund that orderd makes.
func checkRefundable(amount, left int64, currency string) error {
	if amount == 0 || amount > left {
		return errs.New(errs.RefundExceedsPayment, "%s of the payment is left to refund", money.Display(left, currency))
	}
	return nil
}

// CheckPaidFor refuses to send goods whose money is all refunded, on its way back, or disputed. Store credit
// does not make up for a disputed payment, or one cent of it would be enough.
func (o Order) CheckPaidFor() error {
	var disputed, leftOfPayments int64
	for _, p := range o.appliedPayments() {
		disputed += p.AmountDisputed
		leftOfPayments += p.Refundable()
	}
	switch f := o.Funds(); {
	case !o.IsPaid() && o.PaymentTerms != OnDelivery:
		return Refuse("cannot ship more until the order is paid again: its payment was voided")
	case !o.IsPaid():
		return nil
	case disputed > 0 && (leftOfPayments == 0 || f.Refundable() == 0):
		return Refuse("cannot ship an order whose whole payment is disputed or refunded")
	case f.Received > 0 && f.Refundable() == 0:
		return Refuse("cannot ship an order that is being refunded in full")
	default:
		return nil
	}
}

// Recount follows every change to a refund or a dispute. It brings the totals up to date, drops the units
// that will not ship now, and ends the order if none is left.
func (c *Change) Recount() {
	for i := range c.Payments {
		c.recountPayment(&c.Payments[i])
	}
	if c.Exists() {
		c.recountOrder()
	}
	c.clearSettledCases()
}

func (c *Change) recountPayment(p *payment.Payment) {
	p.AmountExternal = 0
	for _, r := range c.refundsOf(*p) {
		if r.Origin == payment.OriginGateway {
			p.AmountExternal += r.Returned()
		}
	}
	f := c.fundsOf(*p)
	p.AmountReserved = f.Promised() - p.AmountExternal
	p.AmountRefunded = f.Refunded
	p.AmountDisputed = f.Disputed + f.Lost
}

func (c *Change) recountOrder() {
	f := c.Funds()
	changed := f.Refunded != c.AmountRefunded
	c.AmountRefunded = f.Refunded

	byAmount := func(r payment.Refund) bool { return r.Status == payment.RefundSucceeded && !r.Goods.Named() }
	refundedWhole := c.IsPaid() && f.Refunded >= f.Received && slices.ContainsFunc(c.OwnRefunds(), byAmount)
	claims := c.claims()
	for _, l := range c.Lines() {
		refunded := claims[l.Number].refunded
		if refundedWhole {
			refunded = l.Sold()
		}
		if refunded != l.Refunded {
			c.progress(l.Number).Refunded = refunded
			changed = true
		}
	}

	// An order that cost nothing has no money to lose, so returning one of its units does not end it.
	if refundedWhole || c.IsPaid() && f.Received > 0 && f.Refunded+f.Lost >= f.Received {
		c.dropWaitingUnits()
	}
	if c.outstanding() != c.AmountOutstanding {
		c.followOutstanding(c.Now)
	} else if !c.finishGoods() && changed {
		c.nextVersion(event.OrderUpdated)
	}
}
