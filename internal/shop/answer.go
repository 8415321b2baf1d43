package shop

import (
	"net/http"
	"slices"
	"strconv"

	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
)

// Answer is the result of a write, as the API sends it.
type Answer = idempotent.Answer

// newAnswer renders a write's result once, so that the first caller and every repeat get the same bytes.
func newAnswer[View any](status int, view View, effect string) Answer {
	return Answer{Status: status, Body: render.JSON(view), Effect: effect}
}

// asRepeat is for a request that found its work done, and names the layer that saw that.
func asRepeat(answer Answer, layer errs.Layer) Answer {
	answer.Replayed = true
	answer.Layer = layer
	return answer
}

// ETag is a version as HTTP spells it.
func ETag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// reply is what a decision answers. If that is the order, it is rendered only once the change is whole.
type reply struct {
	Answer
	showsOrder bool
}

// theOrder answers with the order as the change leaves it.
var theOrder = reply{Answer: Answer{Status: http.StatusOK}, showsOrder: true}

func replyWith[View any](status int, view View, effect string) reply {
	return reply{Answer: newAnswer(status, view, effect)}
}

// repeatIf marks the reply if the order's state showed that the request had been carried out already.
func (r reply) repeatIf(repeat bool) reply {
	if repeat {
		r.Answer = asRepeat(r.Answer, errs.LayerState)
	}
	return r
}

// render makes a reply an answer. An order's JSON is rendered and stored once: if the change has an event
// of this version, the record keeps only a reference to that.
func (s *Shop) render(r reply, c *order.Change, events []event.Event) Answer {
	if !r.showsOrder {
		return r.Answer
	}
	r.ETag = ETag(c.Version)
	r.Effect = "order:" + c.OrderNo
	if i := slices.IndexFunc(events, func(e event.Event) bool { return e.OrderVersion == c.Version }); i >= 0 {
		r.Body = events[i].Data
		r.Stored = []byte(referenceSign + event.Reference(c.OrderNo, c.Version))
	} else {
		r.Body = render.JSON(s.View(c.Order))
	}
	return r.Answer
}

// renderEvents returns a change's events as they are stored, each with its object as callers see it.
func (s *Shop) renderEvents(c *order.Change) []event.Event {
	events := make([]event.Event, len(c.Events))
	for i, e := range c.Events {
		stored := event.Event{Type: e.Type, OrderNo: c.OrderNo, Actor: e.Actor, CreatedAt: c.Now}
		switch {
		case e.Order != nil:
			stored.OrderVersion = e.Order.Version
			stored.Data = render.JSON(s.View(*e.Order))
		case e.Payment != nil:
			stored.Data = render.JSON(e.Payment.View())
		case e.Refund != nil:
			stored.Data = render.JSON(e.Refund.View())
		case e.Dispute != nil:
			stored.Data = render.JSON(e.Dispute.View())
		case e.Shipment != nil:
			stored.Data = render.JSON(ShipmentView(*e.Shipment))
		case e.Case != nil:
			stored.Data = render.JSON(e.Case.View())
		}
		events[i] = stored
	}
	return events
}
