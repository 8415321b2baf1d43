package order

import (
	"cmp"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
)

// setAside sees to it that money which paid no order is given back, or looked at.
func (c *Change) setAside(p *payment.Payment, kept []payment.EarlyNotice) error {
	c.Events = append(c.Events, Event{Type: event.PaymentUnapplied, Actor: c.Actor, Payment: new(*p)})

	// If this was the order's hold, captured for a wrong amount, nothing is held for it now.
	if err := c.cancelIfUnheld(); err != nil {
		return err
	}
	// What the gateway has given back already must not be given back again.
	if err := c.ApplyKept(kept); err != nil {
		return err
	}
	if p.AmountRefunded >= p.Amount {
		return nil
	}

	unwanted := p.Disposition == payment.Duplicate || p.Disposition == payment.Late
	if !unwanted || !c.policy.AutoRefund || !c.policy.CanCall(p.Gateway) || p.Refundable() == 0 {
		c.openUnappliedCase(*p, c.whyUnapplied(*p))
		return nil
	}
	defer c.actAs(event.System)()
	_, err := c.beginRefund(*p, payment.Refund{
		RefundNo: refundNoOf(*p, "unapplied"),
		Amount:   p.Refundable(),
		Origin:   payment.OriginAutomatic,
		Reason:   string(p.Disposition) + " payment",
	})
	return err
}

// openUnappliedCase opens the one case that a payment can have for paying no order.
func (c *Change) openUnappliedCase(p payment.Payment, detail string) {
	c.openCase(paymentCase(p, cases.Kind(p.Disposition), detail, c.refundAction(p)...), p.Gateway, p.PayNo)
}

// refundAction is what a case can offer for giving a payment back.
func (c *Change) refundAction(p payment.Payment) []cases.Action {
	if c.policy.CanCall(p.Gateway) {
		return []cases.Action{cases.Refund}
	}
	return nil
}

func (o Order) whyUnapplied(p payment.Payment) string {
	paid := money.Display(p.Amount, p.Currency)
	switch {
	case p.Disposition == payment.Duplicate && o.IsPaid():
		return paid + " arrived for an order that was paid already."
	case p.Disposition == payment.Duplicate:
		return paid + " arrived as it was asked for, but what the order was waiting for had changed."
	case p.Disposition == payment.Mismatch && o.IsPartlyPaid():
		return paid + " arrived for an order with " + money.Display(o.AmountOutstanding, o.Currency) + " outstanding."
	case p.Disposition == payment.Late:
		return paid + " arrived after the order was cancelled."
	case p.Disposition == payment.Mismatch && o.CreditAmount > 0:
		return paid + " arrived for an order with " + money.Display(o.AmountDue(), o.Currency) + " due after store credit."
	case p.Disposition == payment.Mismatch:
		return paid + " arrived for an order of " + money.Display(o.Amount, o.Currency) + "."
	case p.OrderNo == "":
		return paid + " arrived for attempt " + p.AttemptNo + ", which is not on record. It may have been lost in a restore: " +
			"look the payment up at the gateway to learn whose it is."
	default:
		return paid + " arrived for an order that does not exist."
	}
}

// AdoptPayments gives the order the payments that arrived before it did, oldest first.
func (c *Change) AdoptPayments() error {
	for i, p := range c.Payments {
		if p.Disposition != payment.UnknownOrder || !c.reclaim(p, "The order was created.") {
			continue
		}
		restore := c.actAs(payment.Actor(p.Gateway))
		err := c.place(&c.Payments[i], nil, nil)
		restore()
		if err != nil {
			return err
		}
	}
	return nil
}

// reclaim closes the case of a payment that was set aside, so that it can be placed anew. It leaves the
// payment alone once a person has closed that case, or some of the money has gone back.
func (c *Change) reclaim(p payment.Payment, why string) bool {
	return p.Refundable() == p.Amount && c.clearCases(why, ofPayment(p, cases.Kind(p.Disposition)))
}

// RefundUnapplied gives back a payment that paid no order, whatever became of its case. It reports a repeat
// if the key's refund exists, as it does after the key's record has been purged.
func (c *Change) RefundUnapplied(p *payment.Payment, request RefundRequest) (_ payment.Refund, repeat bool, err error) {
	if p.Disposition == payment.Applied {
		return payment.Refund{}, false, Refuse("this payment paid order %s: refund that order", p.OrderNo)
	}
	refundNo := refundNoOf(*p, "payment key", request.Key)
	if known := c.RefundNumbered(refundNo); known != nil {
		return *known, true, request.checkMade(*known, *p)
	}
	r, err := c.beginRefund(*p, payment.Refund{
		RefundNo: refundNo,
		Amount:   *cmp.Or(request.Amount, new(p.Refundable())),
		Origin:   payment.OriginShop,
		Offline:  request.Offline,
		Reason:   request.Reason,
	})
	if err == nil && p.AmountReserved+p.AmountExternal >= p.Amount {
		// Should the refund fail, that opens a case of its own.
		c.clearCases("Nothing of the payment is left to refund.", ofPayment(*p, cases.Kind(p.Disposition)))
	}
	return r, false, err
}
