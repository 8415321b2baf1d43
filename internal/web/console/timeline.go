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

// timeline merges an order's events with what makes none: attempts, restocks and notes.
func timeline(s story, events []event.Event, notes []order.Note) (moments []moment, err error) {
	for _, a := range s.Attempts {
		moments = append(moments, moment{
			At:     a.CreatedAt,
			Title:  fmt.Sprintf("Attempt to pay on %s (%s), now %s", a.Gateway, a.Method, a.Status),
			Number: a.AttemptNo,
			Text:   a.LastError,
		})
	}
	var previous *api.Order
	for i, e := range events {
		var told []moment
		if strings.HasPrefix(string(e.Type), "order.") {
			var o api.Order
			if err = json.Unmarshal(e.Data, &o); err == nil {
				told = s.orderMoments(e, *cmp.Or(previous, &o), o)
				previous = &o
			}
		} else {
			told = make([]moment, 1)
			told[0], err = s.otherMoment(e)
		}
		if err != nil {
			return nil, fmt.Errorf("read event %s: %w", e.PublicID(), err)
		}
		if i > 0 && repeatsShipment(e, events[i-1]) {
			moments[len(moments)-1].Changes = slices.DeleteFunc(told[0].Changes, isOfTracking)
			continue
		}
		for _, m := range told {
			m.At, m.Actor = e.CreatedAt, e.Actor
			moments = append(moments, m)
		}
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

// otherMoment tells an event of something that belongs to the order.
func (s story) otherMoment(e event.Event) (moment, error) {
	switch subject, _, _ := strings.Cut(string(e.Type), "."); subject {
	case "payment":
		return decoded(e, paymentMoment)
	case "refund":
		return decoded(e, func(r api.Refund) moment { return returnMoment(s.Order, r) })
	case "shipment":
		return decoded(e, func(p api.Parcel) moment { return shipmentMoment(e.Type, s.Order, p) })
	case "dispute":
		return decoded(e, disputeMoment)
	case "credit":
		return decoded(e, creditMoment)
	case "case":
		return decoded(e, caseMoment)
	default:
		return moment{Title: string(e.Type)}, nil
	}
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

var unapplied = map[payment.Disposition]string{
	payment.Duplicate:    "The order was paid already, or no longer waited for that amount.",
	payment.Late:         "The order had been cancelled.",
	payment.Mismatch:     "The amount or currency is not what the order waited for.",
	payment.UnknownOrder: "The order did not exist yet.",
}

func paymentMoment(p api.Payment) moment {
	if p.VoidedAt != nil {
		return moment{Title: "Payment of " + web.Money(p.Amount, p.Currency) + " voided", Text: p.VoidReason, Number: p.PayNo, Tone: bad}
	}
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
