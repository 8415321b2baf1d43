package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/stock"
	"orderd/internal/web"
)

const endedByDispute = "Ended by a lost dispute"

// moment is one entry of an order's timeline.
type moment struct {
	At      time.Time
	Title   string
	Text    string // It is often users' own text.
	Number  string // Someone might quote it.
	Actor   string
	Tone    tone
	Changes []change
}

// timeline merges an order's events with what makes none: attempts, the applied payment, restocks and notes.
func timeline(s story, events []event.Event, notes []order.Note) (moments []moment, err error) {
	for _, a := range s.Attempts {
		moments = append(moments, moment{
			At:     a.CreatedAt,
			Title:  fmt.Sprintf("Attempt to pay on %s (%s), now %s", a.Gateway, a.Method, a.Status),
			Number: a.AttemptNo,
			Text:   a.LastError,
		})
	}
	var previous map[string]string
	for i, e := range events {
		var m moment
		switch subject, _, _ := strings.Cut(string(e.Type), "."); subject {
		case "order":
			m, err = decoded(e, func(o api.Order) moment {
				m := orderMoment(e.Type, o, s.Payments)
				facts := append(orderFacts(o), fact{Label: "Refunded", Value: web.Money(o.AmountRefunded, o.Currency)})
				if e.Type == event.OrderUpdated && previous != nil {
					m.Changes = compare(previous, facts)
				}
				previous = valuesOf(facts)
				return m
			})
		case "payment":
			m, err = decoded(e, paymentMoment)
		case "refund":
			m, err = decoded(e, func(r api.Refund) moment { return returnMoment(s.Order, r) })
		case "shipment":
			m, err = decoded(e, func(p api.Parcel) moment { return shipmentMoment(e.Type, s.Order, p) })
		case "dispute":
			m, err = decoded(e, disputeMoment)
		case "credit":
			m, err = decoded(e, creditMoment)
		case "case":
			m, err = decoded(e, caseMoment)
		default:
			m.Title = string(e.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("read event %s: %w", e.PublicID(), err)
		}
		if i > 0 && repeatsShipment(e, events[i-1]) {
			continue
		}
		m.At, m.Actor = e.CreatedAt, e.Actor
		moments = append(moments, m)
	}
	for _, m := range s.movements {
		if m.Quantity > 0 {
			moments = append(moments, restockMoment(m))
		}
	}
	for _, n := range notes {
		moments = append(moments, moment{At: n.CreatedAt, Title: "Note", Text: n.Text, Actor: n.Actor, Tone: "note"})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.At.Compare(b.At) })
	return moments, nil
}

func restockMoment(m stock.Movement) moment {
	units := web.Number(m.Quantity) + " × " + m.SKU
	if m.Reason == "restocked" {
		return moment{At: m.CreatedAt, Title: "Goods came back: " + units + " returned to stock"}
	}
	return moment{At: m.CreatedAt, Title: units + " returned to stock"}
}

// via says by which way money came, as in "on stripe" or "offline".
func via(gateway string) string {
	if gateway == payment.GatewayOffline {
		return gateway
	}
	return "on " + gateway
}

func decoded[Data any](e event.Event, tell func(Data) moment) (moment, error) {
	var data Data
	if err := json.Unmarshal(e.Data, &data); err != nil {
		return moment{}, err
	}
	return tell(data), nil
}

func orderMoment(what event.Type, o api.Order, payments []payment.Payment) moment {
	switch what {
	case event.OrderCreated:
		return moment{Title: "Order created for " + web.Money(o.Amount, o.Currency), Tone: busy}
	case event.OrderPaid:
		m := moment{Title: "Paid " + web.Money(o.AmountPaid, o.Currency), Tone: good}
		if i := slices.IndexFunc(payments, func(p payment.Payment) bool { return p.Disposition == payment.Applied }); i >= 0 {
			m.Title, m.Number = m.Title+" "+via(payments[i].Gateway), payments[i].PayNo
		}
		if o.CreditAmount > 0 {
			m.Text = web.Money(o.CreditAmount, o.Currency) + " of it was store credit."
		}
		return m
	case event.OrderAuthorized:
		return moment{Title: "Hold of " + web.Money(o.AmountDue, o.Currency) + " placed", Tone: busy}
	case event.OrderConfirmed:
		return moment{Title: "Confirmed, to be paid on delivery", Tone: busy}
	case event.OrderShipped:
		if slices.ContainsFunc(o.Items, func(item api.Item) bool { return item.QuantityShipped < item.Quantity && item.Line > 0 }) {
			return moment{Title: "Shipped in part", Text: "The other units will not ship.", Tone: busy}
		}
		return moment{Title: "Shipped", Text: o.Carrier, Number: o.TrackingNo, Tone: busy}
	case event.OrderCompleted:
		return moment{Title: "Completed", Tone: good}
	case event.OrderRefunded:
		if o.AmountRefunded < o.AmountPaid && !slices.ContainsFunc(o.Items, func(item api.Item) bool { return item.QuantityRefunded < item.Quantity }) {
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

var unapplied = map[payment.Disposition]string{
	payment.Duplicate:    "The order was paid already.",
	payment.Late:         "The order had been cancelled.",
	payment.Mismatch:     "The amount or currency is not the order's.",
	payment.UnknownOrder: "The order did not exist yet.",
}

func paymentMoment(p api.Payment) moment {
	return moment{
		Title:  fmt.Sprintf("%s arrived on %s and was not applied", web.Money(p.Amount, p.Currency), p.Gateway),
		Text:   unapplied[payment.Disposition(p.Disposition)],
		Number: p.PayNo,
		Tone:   warn,
	}
}

func refundMoment(r api.Refund) moment {
	m := moment{Title: "Refund of " + web.Money(r.Amount, r.Currency), Number: r.RefundNo}
	switch r.Status {
	case api.RefundStatusPending:
		m.Title, m.Text, m.Tone = m.Title+" requested", r.Reason, busy
	case api.RefundStatusFailed:
		m.Title, m.Text, m.Tone = m.Title+" failed", api.OrZero(r.LastError), bad
	case api.RefundStatusSucceeded:
		m.Title, m.Tone = m.Title+" succeeded", good
		if r.Offline {
			m.Text = "Paid back by other means."
		}
	}
	return m
}

func disputeMoment(d api.Dispute) moment {
	m := moment{Title: fmt.Sprintf("Dispute of %s: %s", web.Money(d.Amount, d.Currency), d.Status), Number: cmp.Or(d.DisputeNo, d.PayNo), Tone: bad}
	if d.Status == api.DisputeStatusWon {
		m.Tone = good
	}
	return m
}

func caseMoment(c api.Case) moment {
	if c.Status == api.CaseStatusOpen {
		return moment{Title: "Case opened: " + strings.ToLower(words(c.Kind)), Text: c.Detail, Number: c.ID, Tone: warn}
	}
	return moment{Title: "Case resolved: " + c.Resolution, Text: c.Note, Number: c.ID}
}
