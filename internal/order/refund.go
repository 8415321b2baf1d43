package order

import (
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// SetRefunded records what refunds have given back, in money and in units. Refunded units that had not
// shipped are dropped, as are all unshipped units once refunds and lost disputes reach what was paid.
// When no unit waits any more, the order is SHIPPED if any has shipped, and otherwise REFUNDED.
//
// The caller has locked the order, because this depends on its refunds and its stock movements.
func (s Service) SetRefunded(tx *db.Tx, o Order, refunded, lost int64, returns Returns, actor string) error {
	before := o.Lines()
	lines := o.linesAfter(refunded, lost, returns)
	if refunded == o.AmountRefunded && slices.Equal(lines, before) {
		return nil
	}
	o.AmountRefunded = refunded
	set := columns{"amount_refunded": refunded}
	o = o.withProgress(lines, set)

	o, write, err := s.afterRefund(o, lines, set, actor, tx.Now)
	if err != nil {
		return err
	}
	if slices.EqualFunc(lines, before, func(a, b Line) bool { return a.Dropped == b.Dropped }) {
		return tx.Apply(write)
	}
	units, err := droppedStillOut(tx, o, lines, returns)
	if err != nil {
		return err
	}
	return tx.Apply(append(write, release(o, units, "refunded")))
}

// linesAfter counts each line's refunded and dropped units anew.
func (o Order) linesAfter(refunded, lost int64, returns Returns) []Line {
	byAmount := slices.ContainsFunc(returns, func(r Return) bool { return r.Succeeded && !r.Named() })
	refundedWhole := byAmount && refunded >= o.AmountPaid
	// An order that cost nothing has no money to lose, so returning one of its units does not end it.
	moneyGone := refundedWhole || o.AmountPaid > 0 && refunded+lost >= o.AmountPaid

	lines := o.Lines()
	tallies := returns.tally()
	for i := range lines {
		l := &lines[i]
		l.Refunded = tallies[l.Number].refunded
		if refundedWhole {
			l.Refunded = l.Quantity
		}
		unshipped := l.Quantity - l.Shipped
		l.Dropped = max(l.Dropped, min(tallies[l.Number].dropped, unshipped))
		if moneyGone {
			l.Dropped = unshipped
		}
	}
	return lines
}

// afterRefund makes the order's next version, in the status that its lines call for.
func (s Service) afterRefund(o Order, lines []Line, set columns, actor string, now time.Time) (Order, db.Write, error) {
	switch {
	case o.Status != Paid || anyWaiting(lines):
		o, write := s.nextVersion(o, set, event.OrderUpdated, actor, now)
		return o, write, nil
	case anyShipped(lines):
		return s.move(o, ActionShip, set, actor, now)
	default:
		return s.move(o, ActionRefund, set, actor, now)
	}
}
