package order

import (
	"cmp"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

// The caller of these has locked the order, because they depend on other rows: its shipments, and its refunds.

// shipmentsMax bounds an order's shipments, which are read all at once.
const shipmentsMax = 500

// LeftToShip returns the units that can still ship. Those of a pending refund cannot, unless it fails.
func (o Order) LeftToShip(returns Returns) (left []LineUnits) {
	tallies := returns.tally()
	for _, l := range o.Lines() {
		if units := l.Quantity - l.Shipped - max(l.Dropped, tallies[l.Number].unshipped); units > 0 {
			left = append(left, LineUnits{Line: l.Number, Quantity: units})
		}
	}
	return left
}

// Pack decides a shipment of the units that are wanted or, if none are named, of all that are left.
func (o Order) Pack(shipmentNo string, wanted api.NewParcel, returns Returns, now time.Time) (Shipment, error) {
	if err := cmp.Or(checkTracking(wanted.Carrier, wanted.TrackingNo), checkItemCount(wanted.Items)); err != nil {
		return Shipment{}, err
	}
	if _, err := o.Next(ActionShip); err != nil && !o.Passed(ActionShip) {
		return Shipment{}, err
	}
	shipment := Shipment{
		ShipmentNo: shipmentNo,
		OrderNo:    o.OrderNo,
		Position:   o.Version,
		Items:      o.LeftToShip(returns),
		Carrier:    wanted.Carrier,
		TrackingNo: wanted.TrackingNo,
		CreatedAt:  now,
		UpdatedAt:  now,
	}
	if wanted.Items != nil {
		var err error
		shipment.Items, err = o.pick(wanted.Items, shipment.Items)
		return shipment, err
	}
	if len(shipment.Items) == 0 {
		return shipment, errs.New(errs.ExceedsOrder, "nothing is left to ship: every unit has shipped, or has a refund")
	}
	return shipment, nil
}

// pick takes the wanted units from those that are left. A line that is named twice gets the sum.
func (o Order) pick(wanted []api.LineUnits, left []LineUnits) ([]LineUnits, error) {
	most := map[int64]int64{}
	for _, item := range left {
		most[item.Line] = item.Quantity
	}
	picked := map[int64]int64{}
	for i, item := range wanted {
		if err := o.checkLineUnits(i, item.Line, item.Quantity); err != nil {
			return nil, err
		}
		picked[item.Line] += item.Quantity
		if picked[item.Line] > most[item.Line] {
			return nil, errs.New(errs.ExceedsOrder, "line %d has %d left to ship, not %d", item.Line, most[item.Line], picked[item.Line])
		}
	}
	var items []LineUnits
	for _, item := range left {
		if picked[item.Line] > 0 {
			items = append(items, LineUnits{Line: item.Line, Quantity: picked[item.Line]})
		}
	}
	return items, nil
}

// Ship stores a shipment that Pack decided. The order takes its tracking, and is SHIPPED once no unit waits.
func (s Service) Ship(tx *db.Tx, o Order, shipment Shipment, actor string) (Order, error) {
	lines := o.Lines()
	for _, item := range shipment.Items {
		lines[item.Line-1].Shipped += item.Quantity
	}
	if anyWaiting(lines) {
		if err := checkRoomForShipments(tx, o); err != nil {
			return o, err
		}
	}
	if err := tx.Create(&shipment).Error; err != nil {
		return o, err
	}

	set := columns{}
	o = o.withTracking(shipment, set).withProgress(lines, set)
	if anyWaiting(lines) {
		o, write := s.nextVersion(o, set, event.OrderUpdated, actor, tx.Now)
		return o, tx.Apply(write)
	}
	o, write, err := s.move(o, ActionShip, set, actor, tx.Now)
	if err != nil {
		return o, err
	}
	return o, tx.Apply(write)
}

// checkRoomForShipments keeps the last place for a shipment that finishes the order.
func checkRoomForShipments(tx *db.Tx, o Order) error {
	var count int64
	if err := tx.Model(&Shipment{}).Where("order_no = ?", o.OrderNo).Count(&count).Error; err != nil {
		return err
	}
	if count >= shipmentsMax-1 {
		return errs.Invalid("an order has at most %d shipments, so this one must take all that is left", shipmentsMax)
	}
	return nil
}

// Correct sets the tracking of a shipment, and of the order if that is its latest. It reports false if
// the shipment has that tracking already.
func (s Service) Correct(tx *db.Tx, o Order, shipmentNo string, edit api.ParcelEdit, actor string) (_ Shipment, changed bool, _ error) {
	if edit.Carrier == nil && edit.TrackingNo == nil {
		return Shipment{}, false, errs.Invalid("send carrier, tracking_no or both")
	}
	shipments, err := ReadShipments(tx.DB, o)
	if err != nil {
		return Shipment{}, false, err
	}
	i := slices.IndexFunc(shipments, func(s Shipment) bool { return s.ShipmentNo == shipmentNo })
	if i < 0 {
		return Shipment{}, false, db.NotFound("shipment", shipmentNo)
	}

	before, after := shipments[i], shipments[i]
	after.Carrier = *cmp.Or(edit.Carrier, &before.Carrier)
	after.TrackingNo = *cmp.Or(edit.TrackingNo, &before.TrackingNo)
	if after.Carrier == before.Carrier && after.TrackingNo == before.TrackingNo {
		return before, false, nil
	}
	if err := checkTracking(after.Carrier, after.TrackingNo); err != nil {
		return before, false, err
	}
	after.UpdatedAt = tx.Now
	if err := saveTracking(tx, &after); err != nil {
		return before, false, err
	}
	if err := after.Announce(tx, event.ShipmentUpdated, actor); err != nil {
		return before, false, err
	}
	if i < len(shipments)-1 {
		return after, true, nil
	}
	set := columns{}
	_, write := s.nextVersion(o.withTracking(after, set), set, event.OrderUpdated, actor, tx.Now)
	return after, true, tx.Apply(write)
}

func saveTracking(tx *db.Tx, s *Shipment) error {
	if s.ID == 0 {
		return tx.Create(s).Error // An earlier release made it, without a row.
	}
	return tx.Select("carrier", "tracking_no", "updated_at").Updates(s).Error
}

// withTracking gives the order the tracking of its latest shipment, and adds that to the columns of its update.
func (o Order) withTracking(latest Shipment, set columns) Order {
	o.Carrier = latest.Carrier
	o.TrackingNo = latest.TrackingNo
	set["carrier"] = o.Carrier
	set["tracking_no"] = o.TrackingNo
	return o
}

func checkTracking(carrier, trackingNo string) error {
	return cmp.Or(valid.Text("carrier", carrier, 255), valid.Text("tracking_no", trackingNo, 255))
}
