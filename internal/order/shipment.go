package order

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/render"
)

// Shipment is one parcel of an order. An order's shipments change only while it is locked.
type Shipment struct {
	db.Serial
	ShipmentNo string
	OrderNo    string
	Position   int64       // This is the order's version when it was packed. Ids may be in no order.
	Items      []LineUnits `gorm:"serializer:json"`
	Carrier    string
	TrackingNo string
	CreatedAt  time.Time
	UpdatedAt  time.Time `gorm:"autoUpdateTime:false"`
}

// LineUnits is so many units of one line.
type LineUnits struct {
	Line     int64 `json:"line"`
	Quantity int64 `json:"quantity"`
}

// ShipmentNo derives a shipment's number from the key that asks for it, so that the key is known
// even after its record has been purged.
func ShipmentNo(orderNo, key string) string { return ident.Derive("shp_", orderNo, "key", key) }

// lastShipmentNo is the number of the shipment that an earlier release made, which took all that was left.
func lastShipmentNo(orderNo string) string { return ident.Derive("shp_", orderNo) }

// ReadShipments returns all of an order's shipments, oldest first.
func ReadShipments(q *gorm.DB, o Order) ([]Shipment, error) {
	if !o.HasShipped() {
		return nil, nil
	}
	var shipments []Shipment
	if err := q.Where("order_no = ?", o.OrderNo).Order("position, id").Find(&shipments).Error; err != nil {
		return nil, err
	}
	unrecorded := unrecordedUnits(o, shipments)
	if len(unrecorded) == 0 {
		return shipments, nil
	}

	// An earlier release shipped these units. Their shipment gets a row only if it is corrected.
	shipped, _, err := db.Find[event.Event](q.Select("created_at").Where("order_no = ? AND type = ?", o.OrderNo, event.OrderShipped))
	if err != nil {
		return nil, err
	}
	return append(shipments, Shipment{
		ShipmentNo: lastShipmentNo(o.OrderNo),
		OrderNo:    o.OrderNo,
		Position:   o.Version,
		Items:      unrecorded,
		Carrier:    o.Carrier,
		TrackingNo: o.TrackingNo,
		CreatedAt:  shipped.CreatedAt,
		UpdatedAt:  shipped.CreatedAt,
	}), nil
}

// unrecordedUnits have shipped, but are in none of these shipments.
func unrecordedUnits(o Order, shipments []Shipment) (units []LineUnits) {
	recorded := map[int64]int64{}
	for _, s := range shipments {
		for _, item := range s.Items {
			recorded[item.Line] += item.Quantity
		}
	}
	for _, l := range o.Lines() {
		if l.Shipped > recorded[l.Number] {
			units = append(units, LineUnits{Line: l.Number, Quantity: l.Shipped - recorded[l.Number]})
		}
	}
	return units
}

// ListShipments returns a page of an order's shipments, newest first. Its cursor is a place among them,
// since one may have no row.
func ListShipments(ctx context.Context, d *db.DB, o Order, page db.Page) (db.List[Shipment], error) {
	shipments, err := ReadShipments(d.Read(ctx), o)
	if err != nil {
		return db.List[Shipment]{}, err
	}
	return db.NewestOf(shipments, page)
}

// View is the shipment as callers see it.
func (s Shipment) View() api.Parcel {
	items := make([]api.LineUnits, len(s.Items))
	for i, item := range s.Items {
		items[i] = api.LineUnits(item)
	}
	return api.Parcel{
		ID:         s.ShipmentNo,
		OrderNo:    s.OrderNo,
		Items:      items,
		Carrier:    s.Carrier,
		TrackingNo: s.TrackingNo,
		CreatedAt:  s.CreatedAt,
		UpdatedAt:  s.UpdatedAt,
	}
}

// Announce adds an event of the shipment.
func (s Shipment) Announce(tx *db.Tx, what event.Type, actor string) error {
	return event.Add(tx, event.Event{Type: what, OrderNo: s.OrderNo, Actor: actor, Data: render.JSON(s.View())})
}

// Holds reports whether the shipment has just these units. No units at all stand for any.
func (s Shipment) Holds(wanted []api.LineUnits) bool {
	units := map[int64]int64{}
	for _, item := range wanted {
		units[item.Line] += item.Quantity
	}
	differs := func(item LineUnits) bool { return units[item.Line] != item.Quantity }
	return len(wanted) == 0 || len(units) == len(s.Items) && !slices.ContainsFunc(s.Items, differs)
}
