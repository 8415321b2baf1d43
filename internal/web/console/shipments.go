package console

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// parcel is a shipment, as a page shows it.
type parcel struct {
	order.Shipment
	Contents string
	Replaced bool // A later parcel sent some of its units again.
	ToResend []choice
}

func (p parcel) Facts() []fact { return trackingFacts(p.Shipment) }

// choice is a line of which a form can take up to so many units.
type choice struct {
	order.Line
	Most int64
}

func (s story) Parcels() (parcels []parcel) {
	for _, shipment := range s.Shipments {
		parcels = append(parcels, parcel{
			Shipment: shipment,
			Contents: describeUnits(s.Order, shipment.Items),
			Replaced: slices.ContainsFunc(s.Shipments, func(later order.Shipment) bool { return later.Replaces == shipment.ShipmentNo }),
			ToResend: s.resendChoices(shipment),
		})
	}
	return parcels
}

func (s story) ShipChoices() []choice   { return choicesOf(s.Order, s.LeftToShip()) }
func (s story) ReturnChoices() []choice { return choicesOf(s.Order, s.LeftToRefund()) }

func choicesOf(o order.Order, left []order.LineUnits) (choices []choice) {
	lines := o.Lines()
	for _, units := range left {
		choices = append(choices, choice{Line: lines[units.Line-1], Most: units.Quantity})
	}
	return choices
}

// describeUnits reads like "2 × Oolong, 1 × Tea cup".
func describeUnits(o order.Order, units []order.LineUnits) string {
	parts := make([]string, len(units))
	for i, u := range units {
		parts[i] = web.Number(u.Quantity) + " × " + o.Items[u.Line-1].Name
	}
	return strings.Join(parts, ", ")
}

// goodsFacts count a refund's units from the moment that it is asked for, as the facts of its money do.
func goodsFacts(o order.Order) (facts []fact) {
	left := map[int64]int64{}
	for _, units := range o.LeftToRefund() {
		left[units.Line] = units.Quantity
	}
	resent := map[int64]int64{}
	for _, s := range o.Shipments {
		for _, units := range s.Items {
			if s.Replaces != "" {
				resent[units.Line] += units.Quantity
			}
		}
	}
	add := func(l order.Line, what string, units int64) {
		if units > 0 {
			facts = append(facts, fact{Label: fmt.Sprintf("Line %d (%.40s), units %s", l.Number, l.Name, what), Value: web.Number(units)})
		}
	}
	for _, l := range o.Lines() {
		add(l, "shipped", l.Shipped)
		add(l, "sent again", resent[l.Number])
		add(l, "dropped", l.Removed)
		add(l, "taken back", l.Sold()-left[l.Number])
	}
	return facts
}

func trackingFacts(s order.Shipment) []fact {
	return []fact{
		{Label: "Carrier", Value: s.Carrier},
		{Label: "Tracking number", Value: s.TrackingNo},
	}
}

// typedUnits reads a form's field "units:N" for each line N. An empty one is 0.
func typedUnits(o order.Order, typed url.Values) (units []api.LineUnits, err error) {
	for _, l := range o.Lines() {
		text := tidy(typed.Get(lineField("units", l.Number)))
		if text == "" {
			continue
		}
		quantity, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return nil, errs.Invalid("the units of %.40q must be a whole number, 0 or more", l.Name)
		}
		if quantity > 0 {
			units = append(units, api.LineUnits{Line: l.Number, Quantity: int64(quantity)})
		}
	}
	return units, nil
}

func lineField(name string, line int64) string { return name + ":" + strconv.FormatInt(line, 10) }

func (r *request) typedParcel(o order.Order) (wanted api.NewParcel, err error) {
	wanted = api.NewParcel{Carrier: r.field("carrier"), TrackingNo: r.field("tracking_no")}
	if wanted.Items, err = typedUnits(o, r.typed); err != nil {
		return wanted, err
	}
	if wanted.Items == nil { // To the API, none would mean all.
		return wanted, errs.Invalid("a parcel needs at least one unit")
	}
	return wanted, nil
}

func (r *request) shipOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	wanted, err := r.typedParcel(o)
	if err != nil {
		return err
	}

	// A shop that sends each order whole never sees the events of shipments.
	if isWholeOrder(o, wanted.Items) {
		return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "shipped", func(form shop.Request) (shop.Answer, error) {
			return r.ShipOrder(r.ctx, form, o.OrderNo, api.Shipment{Carrier: wanted.Carrier, TrackingNo: wanted.TrackingNo})
		})
	}
	return r.submitSeen(r.theOrder(), orderPath(o.OrderNo), "parcel", func(form shop.Request) (shop.Answer, error) {
		return r.CreateShipment(r.ctx, form, o.OrderNo, wanted)
	})
}

func isWholeOrder(o order.Order, units []api.LineUnits) bool {
	whole := func(u api.LineUnits, item order.Item) bool { return u.Quantity == item.Quantity }
	return !o.HasShipped() && slices.EqualFunc(units, o.Items, whole)
}

func (r *request) correctTracking() error {
	shipmentNo := r.http.QueryParam("shipment")
	edit := api.ParcelEdit{Carrier: new(r.field("carrier")), TrackingNo: new(r.field("tracking_no"))}
	return r.submitSeen(r.theParcel(shipmentNo), orderPath(r.orderNo()), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.EditShipment(r.ctx, form, r.orderNo(), shipmentNo, edit)
	})
}

// theParcel is the subject of a form that corrects tracking.
func (r *request) theParcel(shipmentNo string) subject {
	return r.orderSubject("this parcel", func(o order.Order) []fact {
		for _, s := range o.Shipments {
			if s.ShipmentNo == shipmentNo {
				return trackingFacts(s)
			}
		}
		return nil
	})
}

func shipmentMoment(what event.Type, o order.Order, p api.Parcel) moment {
	if what == event.ShipmentUpdated {
		return moment{Title: "Tracking corrected", Text: p.Carrier, Number: p.TrackingNo}
	}
	units := make([]order.LineUnits, len(p.Items))
	for i, item := range p.Items {
		units[i] = order.LineUnits(item)
	}
	title := "Parcel sent: "
	switch {
	case p.Lost:
		title = "Lost parcel sent again: "
	case p.Replaces != "":
		title = "Parcel sent again: "
	}
	return moment{Title: title + describeUnits(o, units), Text: p.Carrier, Number: p.TrackingNo, Tone: busy}
}

func isOfTracking(c change) bool {
	return slices.ContainsFunc(trackingFacts(order.Shipment{}), func(f fact) bool { return f.Label == c.Label })
}

// repeatsShipment reports whether an event only carries to the order what the one before it said of a shipment.
func repeatsShipment(e, before event.Event) bool {
	ofShipment := before.Type == event.ShipmentCreated || before.Type == event.ShipmentUpdated
	return e.Type == event.OrderUpdated && ofShipment && e.CreatedAt.Equal(before.CreatedAt)
}
