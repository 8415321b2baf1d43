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
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

// goods is what an order's page says of its units.
type goods struct {
	Parcels  []parcel
	ToShip   []choice
	ToRefund []choice
	// ShippingLeft is the shipping's share, until it has a refund.
	ShippingLeft int64
	Return       returnDraft
}

// parcel is a shipment, as a page shows it.
type parcel struct {
	order.Shipment
	Contents string
	Facts    []fact
}

// choice is a line of which a form can take up to so many units.
type choice struct {
	order.Line
	Most int64
}

// readGoods also returns the facts of them that the order's forms rely on.
func (r *request) readGoods(o order.Order) (goods, []fact, error) {
	returns, err := payment.ReadReturns(r.DB.Read(r.ctx), o)
	if err != nil {
		return goods{}, nil, err
	}
	shipments, err := order.ReadShipments(r.DB.Read(r.ctx), o)
	if err != nil {
		return goods{}, nil, err
	}
	g := goods{
		ToShip:   choicesOf(o, o.LeftToShip(returns)),
		ToRefund: choicesOf(o, o.LeftToRefund(returns)),
		Return:   r.draftReturn(o, returns),
	}
	if !returns.HaveShipping() {
		g.ShippingLeft = o.ShippingShare()
	}
	for _, s := range shipments {
		g.Parcels = append(g.Parcels, parcel{Shipment: s, Contents: describeUnits(o, s.Items), Facts: trackingFacts(s)})
	}
	return g, goodsFacts(o, returns), nil
}

func choicesOf(o order.Order, left []order.LineUnits) (choices []choice) {
	lines := o.Lines()
	for _, units := range left {
		choices = append(choices, choice{Line: lines[units.Line-1], Most: units.Quantity})
	}
	return choices
}

// Splittable reports whether more than one unit is left to ship.
func (g goods) Splittable() bool {
	return len(g.ToShip) > 1 || len(g.ToShip) == 1 && g.ToShip[0].Most > 1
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
func goodsFacts(o order.Order, returns order.Returns) (facts []fact) {
	left := map[int64]int64{}
	for _, units := range o.LeftToRefund(returns) {
		left[units.Line] = units.Quantity
	}
	add := func(l order.Line, what string, units int64) {
		if units > 0 {
			facts = append(facts, fact{Label: fmt.Sprintf("Line %d (%.40s), units %s", l.Number, l.Name, what), Value: web.Number(units)})
		}
	}
	for _, l := range o.Lines() {
		add(l, "shipped", l.Shipped)
		add(l, "taken back", l.Quantity-left[l.Number])
	}
	return facts
}

func trackingFacts(s order.Shipment) []fact {
	return []fact{
		{Label: "Carrier", Field: "carrier", Value: s.Carrier},
		{Label: "Tracking number", Field: "tracking_no", Value: s.TrackingNo},
	}
}

// typedUnits reads a form's field "units:N" for each line N. An empty one is 0.
func typedUnits(o order.Order, typed url.Values) (units []api.LineUnits, err error) {
	for _, l := range o.Lines() {
		text := tidy(typed.Get(unitsField(l.Number)))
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

func unitsField(line int64) string { return "units:" + strconv.FormatInt(line, 10) }

func (r *request) shipOrder() error {
	o, err := order.Get(r.ctx, r.DB, r.orderNo())
	if err != nil {
		return err
	}
	wanted := api.NewParcel{Carrier: r.field("carrier"), TrackingNo: r.field("tracking_no")}
	if wanted.Items, err = typedUnits(o, r.typed); err != nil {
		return err
	}
	offeredChoice := slices.ContainsFunc(o.Lines(), func(l order.Line) bool { return r.typed.Has(unitsField(l.Number)) })
	if offeredChoice && wanted.Items == nil {
		return errs.Invalid("a parcel needs at least one unit")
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

// isWholeOrder takes no units at all for everything that is left.
func isWholeOrder(o order.Order, units []api.LineUnits) bool {
	if o.HasShipped() {
		return false
	}
	whole := func(u api.LineUnits, item order.Item) bool { return u.Quantity == item.Quantity }
	return units == nil || slices.EqualFunc(units, o.Items, whole)
}

func (r *request) correctTracking() error {
	shipmentNo := r.field("shipment")
	edit := api.ParcelEdit{Carrier: new(r.field("carrier")), TrackingNo: new(r.field("tracking_no"))}
	return r.submitSeen(r.theParcel(shipmentNo), orderPath(r.orderNo()), "saved", func(form shop.Request) (shop.Answer, error) {
		return r.EditShipment(r.ctx, form, r.orderNo(), shipmentNo, edit)
	})
}

// theParcel is the subject of a form that corrects tracking. A shipment changes only under its order's lock.
func (r *request) theParcel(shipmentNo string) subject {
	lock := func(tx *db.Tx) ([]fact, error) {
		o, err := order.Lock(tx, r.orderNo())
		if err != nil {
			return nil, err
		}
		shipments, err := order.ReadShipments(tx.DB, o)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(shipments, func(s order.Shipment) bool { return s.ShipmentNo == shipmentNo })
		if i < 0 {
			return nil, db.NotFound("shipment", shipmentNo)
		}
		return trackingFacts(shipments[i]), nil
	}
	return subject{name: "this parcel", lock: lock}
}

func shipmentMoment(what event.Type, o order.Order, p api.Parcel) moment {
	if what == event.ShipmentUpdated {
		return moment{Title: "Tracking corrected", Text: p.Carrier, Number: p.TrackingNo}
	}
	units := make([]order.LineUnits, len(p.Items))
	for i, item := range p.Items {
		units[i] = order.LineUnits(item)
	}
	return moment{Title: "Parcel sent: " + describeUnits(o, units), Text: p.Carrier, Number: p.TrackingNo, Tone: busy}
}

// repeatsShipment reports whether an event only carries to the order what the one before it said of a shipment.
func repeatsShipment(e, before event.Event) bool {
	ofShipment := before.Type == event.ShipmentCreated || before.Type == event.ShipmentUpdated
	return e.Type == event.OrderUpdated && ofShipment && e.CreatedAt.Equal(before.CreatedAt)
}
