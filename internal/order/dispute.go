package order

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/money"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

// enterDispute enters a notice of a dispute. A verdict opens its dispute if need be, so that the dispute
// ends the same in whatever order its notices come.
func (c *Change) enterDispute(p *payment.Payment, n payment.Notice) payment.Outcome {
	outcome := payment.RepeatStoppedBy(errs.LayerState)
	disputeID := ident.Derive("dis_", p.Gateway, p.PayNo, n.DisputeNo)
	d := find(c.Disputes, func(d payment.Dispute) bool { return d.DisputeID == disputeID })
	if d == nil {
		d = c.openDispute(p, n, disputeID)
		outcome = payment.Fresh
	}

	lost := d.Status.To(payment.StatusDisputeLost)
	switch {
	case n.Type == payment.DisputeWon && d.Status.To(payment.StatusDisputeWon) == payment.Legal:
		c.winDispute(p, d)
		return payment.Fresh
	case n.Type == payment.DisputeLost && lost == payment.Legal:
		c.loseDispute(p, d, n)
		return payment.Fresh
	case n.Type == payment.DisputeLost && lost == payment.Repeat && n.Amount != 0 && n.Amount != d.Amount:
		detail := fmt.Sprintf("The dispute is on record as lost for %s. The gateway has since reported it as lost for %s.",
			money.Display(d.Amount, d.Currency), money.Display(n.Amount, d.Currency))
		c.contradict(*p, detail, d.DisputeID, strconv.FormatInt(n.Amount, 10))
	}
	return outcome
}

func (c *Change) openDispute(p *payment.Payment, n payment.Notice, disputeID string) *payment.Dispute {
	d := add(&c.Disputes, payment.Dispute{
		DisputeID: disputeID,
		Gateway:   p.Gateway,
		PayNo:     p.PayNo,
		DisputeNo: n.DisputeNo,
		OrderNo:   p.OrderNo,
		Status:    payment.StatusDisputeOpen,
		Amount:    cmp.Or(n.Amount, p.Amount),
		Currency:  p.Currency,
		OpenedAt:  n.OccurredAt,
	})
	c.announceDispute(event.DisputeOpened, *d)
	detail := "The customer disputes " + money.Display(d.Amount, d.Currency) + ". Answer it at the gateway. " + c.Overlap(*p)
	c.openCase(paymentCase(*p, CaseDispute, strings.TrimSpace(detail)), d.DisputeID)
	return d
}

// loseDispute replaces the amount that was claimed with the one that was lost.
func (c *Change) loseDispute(p *payment.Payment, d *payment.Dispute, n payment.Notice) {
	d.Status = payment.StatusDisputeLost
	d.Amount = cmp.Or(n.Amount, d.Amount)
	d.LostAt = &n.OccurredAt
	c.announceDispute(event.DisputeLost, *d)

	detail := "The dispute was lost, and " + money.Display(d.Amount, d.Currency) + " went back to the customer. " + c.Overlap(*p)
	c.amendCase(cases.No(CaseDispute, d.DisputeID), strings.TrimSpace(detail))
	if c.Overpaid(*p) {
		// This is a case of its own, since the dispute's may have been dismissed.
		c.openCase(paymentCase(*p, CaseRefundOverlap, detail), d.DisputeID)
	}
}

// winDispute frees the disputed amount. If units were dropped meanwhile, the shop now holds money for
// goods that it will not send, so a person is told.
func (c *Change) winDispute(p *payment.Payment, d *payment.Dispute) {
	d.Status = payment.StatusDisputeWon
	c.clearCases("The dispute was won.", func(k cases.Case) bool { return k.CaseNo == cases.No(CaseDispute, d.DisputeID) })
	c.announceDispute(event.DisputeWon, *d)

	won := "A dispute of " + money.Display(d.Amount, d.Currency) + " was won"
	switch {
	case p.Refundable() == 0:
	case p.Disposition != payment.Applied:
		// Its automatic refund, if it had one, left the disputed part out.
		c.openUnappliedCase(*p, won+", on a payment that paid no order.")
	case c.Funds().Refundable() == 0:
	case c.Status == Cancelled:
		// The cancel gave back only what was not disputed.
		detail := won + " after the order was cancelled. The shop has that money again: refund it, or dismiss this case if the shop keeps it."
		c.openCase(paymentCase(*p, CaseDisputeReversed, detail, c.refundAction(*p)...), d.DisputeID)
	case !c.anyLine(func(l Line) bool { return l.Dropped-l.Removed > l.Refunded }):
	case c.Status == Refunded:
		detail := won + " after the order had ended unshipped. The shop has that money again: refund it, or send the goods under a new order."
		c.openCase(paymentCase(*p, CaseDisputeReversed, detail, c.refundAction(*p)...), d.DisputeID)
	default:
		// Only a part of the money may be owed, so the case offers no refund of all of it.
		detail := won + " after units of the order had returned to stock. " +
			"The shop has that money again: refund the units that did not ship, or send them under a new order."
		c.openCase(paymentCase(*p, CaseDisputeReversed, detail), d.DisputeID)
	}
}

// announceDispute adds the event of a dispute's step, and carries that step to the payment and the order.
func (c *Change) announceDispute(what event.Type, d payment.Dispute) {
	c.Events = append(c.Events, Event{Type: what, Actor: c.Actor, Dispute: &d})
	c.Recount()
}
