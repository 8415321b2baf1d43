package order

import (
	"slices"

	"orderd/internal/platform/errs"
)

// LeftToReplace returns the units of a shipment that can be sent again: those that have not been, and that
// the customer is still owed. If a replacement goes astray too, it is replaced in its turn.
func (o Order) LeftToReplace(s Shipment) (left []LineUnits) {
	replaced := map[int64]int64{}
	for _, later := range o.Shipments {
		if later.Replaces == s.ShipmentNo {
			for _, item := range later.Items {
				replaced[item.Line] += item.Quantity
			}
		}
	}
	claims := o.claims()
	for _, item := range s.Items {
		l, claim := o.line(item.Line), claims[item.Line]
		owed := l.Shipped - max(l.Returned, claim.units-claim.unshipped)
		if units := min(item.Quantity-replaced[item.Line], owed); units > 0 {
			left = append(left, LineUnits{Line: item.Line, Quantity: units})
		}
	}
	return left
}

// packAgain adds a shipment of units that have shipped before.
func (c *Change) packAgain(s Shipment) (Shipment, error) {
	first := c.Shipment(s.Replaces)
	switch {
	case first == nil:
		return s, errs.Invalid("replaces: the order has no shipment %.64q", s.Replaces)
	case c.Status == Cancelled:
		return s, Refuse("cannot ship an order that is %s", c.Status)
	case c.IsErased():
		return s, Refuse("order %s has been erased, so it has no address to ship to", c.OrderNo)
	case len(c.Shipments) >= shipmentsMax-1:
		return s, errs.Invalid("an order has at most %d shipments", shipmentsMax)
	}

	left := c.LeftToReplace(*first)
	if s.Items == nil {
		s.Items = left
	}
	if s.Items == nil {
		return s, errs.New(errs.ExceedsOrder, "every unit of shipment %s has been sent again, refunded or restocked", s.Replaces)
	}
	for _, item := range s.Items {
		covers := func(l LineUnits) bool { return l.Line == item.Line && l.Quantity >= item.Quantity }
		if !slices.ContainsFunc(left, covers) {
			return s, errs.New(errs.ExceedsOrder, "shipment %s has not %d of line %d left to send again", s.Replaces, item.Quantity, item.Line)
		}
		if s.Lost {
			c.progress(item.Line).Lost += item.Quantity
		}
	}
	return c.addShipment(s)
}
