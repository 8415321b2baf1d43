package console

// An order's event carries the whole order. What happened shows in how that differs from the one before.

import (
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/web"
)

// orderMoments tells one event. A drop is a moment of its own, since it can also pay or ship the order.
func (s story) orderMoments(e event.Event, before, o api.Order) (moments []moment) {
	if dropped := droppedUnits(before, o); dropped != nil {
		total := "The total is now " + web.Money(o.Amount, o.Currency) + "."
		moments = append(moments, moment{Title: "Dropped " + describeUnits(s.Order, dropped), Text: total})
		if e.Type == event.OrderUpdated {
			return moments
		}
	}
	if p := s.paymentAt(e.CreatedAt); p != nil && o.AmountPaid > before.AmountPaid {
		return append(moments, paidMoment(*p, before, o))
	}
	m := orderMoment(e.Type, o)
	if e.Type == event.OrderUpdated {
		m.Changes = compare(valuesOf(timelineFacts(before)), timelineFacts(o))
	}
	return append(moments, m)
}

func timelineFacts(o api.Order) []fact {
	return append(orderFacts(o), fact{Label: "Refunded", Value: web.Money(o.AmountRefunded, o.Currency)})
}

func sold(item api.Item) int64 { return item.Quantity - item.QuantityDropped }

func droppedUnits(before, o api.Order) (units []order.LineUnits) {
	for i, was := range before.Items {
		if dropped := o.Items[i].QuantityDropped - was.QuantityDropped; dropped > 0 {
			units = append(units, order.LineUnits{Line: int64(i + 1), Quantity: dropped})
		}
	}
	return units
}

// paymentAt is the latest payment that counted towards the order at some time, or nil.
func (s story) paymentAt(at time.Time) (latest *payment.Payment) {
	for _, p := range s.Payments {
		if p.Disposition == payment.Applied && !p.CreatedAt.After(at) && (p.VoidedAt == nil || p.VoidedAt.After(at)) {
			latest = &p
		}
	}
	return latest
}

func paidMoment(p payment.Payment, before, o api.Order) moment {
	m := moment{Number: p.PayNo, Tone: good}
	switch {
	case o.PaidAt == nil:
		m.Title = "Part payment of " + web.Money(p.Amount, p.Currency)
		m.Text = web.Money(o.AmountOutstanding, o.Currency) + " is outstanding."
		m.Tone = busy
	case before.AmountPaid > 0:
		m.Title = "Paid the last " + web.Money(p.Amount, p.Currency)
	default:
		m.Title = "Paid " + web.Money(o.AmountPaid, o.Currency)
		m.Text = creditPart(o)
	}
	m.Title += " " + via(p.Gateway)
	return m
}

func creditPart(o api.Order) string {
	if o.CreditAmount == 0 {
		return ""
	}
	return web.Money(o.CreditAmount, o.Currency) + " of it was store credit."
}

func orderMoment(what event.Type, o api.Order) moment {
	switch what {
	case event.OrderCreated:
		return moment{Title: "Order created for " + web.Money(o.Amount, o.Currency), Tone: busy}
	case event.OrderPaid:
		return moment{Title: "Paid " + web.Money(o.AmountPaid, o.Currency), Text: creditPart(o), Tone: good}
	case event.OrderAuthorized:
		return moment{Title: "Hold of " + web.Money(o.AmountDue, o.Currency) + " placed", Tone: busy}
	case event.OrderConfirmed:
		return moment{Title: "Confirmed, to be paid on delivery", Tone: busy}
	case event.OrderShipped:
		if slices.ContainsFunc(o.Items, func(item api.Item) bool { return item.QuantityShipped < sold(item) && item.Line > 0 }) {
			return moment{Title: "Shipped in part", Text: "The other units will not ship.", Tone: busy}
		}
		return moment{Title: "Shipped", Text: o.Carrier, Number: o.TrackingNo, Tone: busy}
	case event.OrderCompleted:
		return moment{Title: "Completed", Tone: good}
	case event.OrderRefunded:
		if o.AmountRefunded < o.AmountPaid && !slices.ContainsFunc(o.Items, func(item api.Item) bool { return item.QuantityRefunded < sold(item) }) {
			return moment{Title: "Ended: every unit was refunded"}
		}
		if o.AmountRefunded < o.AmountPaid {
			return moment{Title: endedByDispute, Text: "Nothing was left of the payment, so the order will not ship.", Tone: bad}
		}
		return moment{Title: "Refunded in full"}
	case event.OrderCancelled:
		if reason := api.OrZero(o.CancelReason); reason != string(order.Expired) {
			return moment{Title: "Cancelled by the " + reason}
		}
		if o.AuthorizationExpiresAt != nil {
			return moment{Title: "Cancelled, as its hold ended uncaptured"}
		}
		return moment{Title: "Expired unpaid"}
	default:
		if o.ErasedAt != nil && o.ErasedAt.Equal(o.UpdatedAt) {
			return moment{Title: "Personal data erased"}
		}
		return moment{Title: "Order updated"}
	}
}
