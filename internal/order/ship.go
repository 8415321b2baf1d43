package order

import (
	"cmp"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

// shipmentsMax bounds an order's shipments, which are loaded with it.
const shipmentsMax = 500

// Shipment is one parcel of an order.
type Shipment struct {
	db.Serial
	ShipmentNo string
	OrderNo    string
	Position   int64       // This is the order's version when it was packed. Ids may be in no order.
	Items      []LineUnits `gorm:"serializer:json"`
	Carrier    string
	TrackingNo string
	Keyless    bool // It was made by ShipAll, which has no key.
	// Replaces names the shipment whose units this one sends again. Lost says that those are gone.
	Replaces  string
	Lost      bool
	CreatedAt time.Time
	UpdatedAt time.Time
}

// LeftToShip returns the units that can still ship.
func (o Order) LeftToShip() []LineUnits { return o.unitsBy(Line.Waiting) }

// Ship sends the units that a shipment names or, if it names none, all that are left. Its number derives
// from the request's key, so the key is known for a repeat even after its record has been purged.
// A replacement may go to a corrected address.
func (c *Change) Ship(key string, wanted Shipment, corrected *Shipping) (_ Shipment, repeat bool, err error) {
	wanted.ShipmentNo = ident.Derive("shp_", c.OrderNo, "key", key)
	if wanted.Items, err = c.sumByLine(wanted.Items); err != nil {
		return wanted, false, err
	}
	if known := c.Shipment(wanted.ShipmentNo); known != nil {
		sameUnits := wanted.Items == nil || slices.Equal(wanted.Items, known.Items)
		if !sameUnits || wanted.Replaces != known.Replaces || wanted.Lost != known.Lost {
			return wanted, false, keyReused("shipment " + known.ShipmentNo + ", of other items")
		}
		return *known, true, nil
	}
	pack := c.pack
	if wanted.Replaces != "" {
		pack = c.packAgain
		c.Shipping = cmp.Or(corrected, c.Shipping)
	}
	shipment, err := pack(wanted)
	if err != nil {
		return shipment, false, err
	}
	c.announceShipment(event.ShipmentCreated, shipment)
	c.takeTracking(shipment)
	return shipment, false, nil
}

// ShipAll is one shipment of all that is left. It needs no key, since it acts once for each tracking number.
// So a late repeat leaves alone the units that a failed refund has freed since. A repeat may leave the
// tracking out.
func (c *Change) ShipAll(carrier, trackingNo string) (repeat bool, err error) {
	shipmentNo := ident.Derive("shp_", c.OrderNo, "tracking", trackingNo)
	isThis := func(s Shipment) bool { return s.ShipmentNo == shipmentNo || s.Keyless && trackingNo == "" }
	if c.Can(ActionShip) && find(c.Shipments, isThis) != nil {
		return true, nil
	}
	if c.Passed(ActionShip) || c.Can(ActionShip) && c.LeftToShip() == nil {
		return true, c.checkShippedWith(carrier, trackingNo)
	}
	shipment, err := c.pack(Shipment{ShipmentNo: shipmentNo, Carrier: carrier, TrackingNo: trackingNo, Keyless: true})
	if err != nil {
		return false, err
	}
	c.takeTracking(shipment)
	return false, nil
}

func (o Order) checkShippedWith(carrier, trackingNo string) error {
	if !o.HasShipped() {
		return Refuse("cannot ship an order whose units are all being refunded")
	}
	if cmp.Or(carrier, o.Carrier) != o.Carrier || cmp.Or(trackingNo, o.TrackingNo) != o.TrackingNo {
		return Refuse("the order has shipped with other tracking")
	}
	return nil
}

// pack moves a shipment's units from waiting to shipped, and adds it to the order.
func (c *Change) pack(s Shipment) (Shipment, error) {
	if _, err := c.Next(ActionShip); err != nil && !c.Passed(ActionShip) {
		return s, err
	}
	if s.Items == nil {
		s.Items = c.LeftToShip()
	}
	if s.Items == nil {
		return s, errs.New(errs.ExceedsOrder, "nothing is left to ship: every unit has shipped, or has a refund")
	}
	for _, item := range s.Items {
		if left := c.line(item.Line).Waiting(); item.Quantity > left {
			return s, errs.New(errs.ExceedsOrder, "line %d has %d left to ship, not %d", item.Line, left, item.Quantity)
		}
		c.progress(item.Line).Shipped += item.Quantity
	}
	// The last place is kept for a shipment that finishes the order.
	if len(c.Shipments) >= shipmentsMax-1 && c.LeftToShip() != nil {
		return s, errs.Invalid("an order has at most %d shipments, so this one must take all that is left", shipmentsMax)
	}
	return c.addShipment(s)
}

func (c *Change) addShipment(s Shipment) (Shipment, error) {
	s.OrderNo = c.OrderNo
	s.Position = c.Version
	s.CreatedAt = c.Now
	s.UpdatedAt = c.Now
	c.Shipments = append(c.Shipments, s)
	return s, c.CheckPaidFor()
}

// sumByLine puts a request's units in the order of their lines. A line that is named twice gets the sum.
func (o Order) sumByLine(wanted []LineUnits) ([]LineUnits, error) {
	sums := make([]int64, len(o.Items))
	for i, item := range wanted {
		if err := o.checkLine(i, item.Line); err != nil {
			return nil, err
		}
		sums[item.Line-1] += item.Quantity
	}
	return o.unitsBy(func(l Line) int64 { return sums[l.Number-1] }), nil
}

// CorrectTracking sets the tracking of a shipment, whatever has become of its order. What is nil stays.
func (c *Change) CorrectTracking(shipmentNo string, carrier, trackingNo *string) (_ Shipment, repeat bool, err error) {
	s := c.Shipment(shipmentNo)
	if s == nil {
		return Shipment{}, false, db.NotFound("shipment", shipmentNo)
	}
	carrier = cmp.Or(carrier, &s.Carrier)
	trackingNo = cmp.Or(trackingNo, &s.TrackingNo)
	if *carrier == s.Carrier && *trackingNo == s.TrackingNo {
		return *s, true, nil
	}
	s.Carrier = *carrier
	s.TrackingNo = *trackingNo
	s.UpdatedAt = c.Now
	c.announceShipment(event.ShipmentUpdated, *s)
	if isLatest := s == &c.Shipments[len(c.Shipments)-1]; isLatest {
		c.takeTracking(*s)
	}
	return *s, false, nil
}

// takeTracking makes the order's next version, with the tracking of its latest shipment.
func (c *Change) takeTracking(latest Shipment) {
	c.Carrier = latest.Carrier
	c.TrackingNo = latest.TrackingNo
	if !c.finishGoods() {
		c.nextVersion(event.OrderUpdated)
	}
}

func (c *Change) announceShipment(what event.Type, s Shipment) {
	c.Events = append(c.Events, Event{Type: what, Actor: c.Actor, Shipment: &s})
}

// keyReused refuses another request under a key that only the order still remembers.
func keyReused(made string) error {
	return errs.New(errs.KeyReused, "this Idempotency-Key made %s", made).By(errs.LayerState)
}
