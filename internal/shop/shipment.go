package shop

import (
	"cmp"
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
)

// CreateShipment sends some of an order's units, or all that are left. The request must have a key or a token.
func (s *Shop) CreateShipment(ctx context.Context, r Request, orderNo string, wanted api.NewParcel) (Answer, error) {
	parcel := order.Shipment{Carrier: wanted.Carrier, TrackingNo: wanted.TrackingNo, Replaces: wanted.Replaces, Lost: wanted.Lost}
	if wanted.Replaces == "" && (wanted.Lost || wanted.Shipping != nil) {
		return Answer{}, errs.Invalid("lost and shipping are for a shipment that replaces another")
	}
	for _, item := range wanted.Items {
		parcel.Items = append(parcel.Items, order.LineUnits(item))
	}
	err := cmp.Or(
		checkTracking(wanted.Carrier, wanted.TrackingNo),
		checkShipping(wanted.Shipping),
		checkQuantities("items", wanted.Items, func(item api.LineUnits) int64 { return item.Quantity }),
	)
	if err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		shipment, repeat, err := c.Ship(r.key().Name, parcel, (*order.Shipping)(wanted.Shipping))
		return replyWith(http.StatusCreated, ShipmentView(shipment), "order:"+orderNo).repeatIf(repeat), err
	})
}

// ShipOrder is one shipment of all that is left. It needs no key.
func (s *Shop) ShipOrder(ctx context.Context, r Request, orderNo string, with api.Shipment) (Answer, error) {
	if err := checkTracking(with.Carrier, with.TrackingNo); err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		repeat, err := c.ShipAll(with.Carrier, with.TrackingNo)
		return theOrder.repeatIf(repeat), err
	})
}

// EditShipment sets or corrects the tracking of a shipment.
func (s *Shop) EditShipment(ctx context.Context, r Request, orderNo, shipmentNo string, edit api.ParcelEdit) (Answer, error) {
	if edit.Carrier == nil && edit.TrackingNo == nil {
		return Answer{}, errs.Invalid("send carrier, tracking_no or both")
	}
	if err := checkTracking(api.OrZero(edit.Carrier), api.OrZero(edit.TrackingNo)); err != nil {
		return Answer{}, err
	}
	return s.do(ctx, r, orderNo, func(c *order.Change) (reply, error) {
		shipment, repeat, err := c.CorrectTracking(shipmentNo, edit.Carrier, edit.TrackingNo)
		return replyWith(http.StatusOK, ShipmentView(shipment), "order:"+orderNo).repeatIf(repeat), err
	})
}

func checkTracking(carrier, trackingNo string) error {
	return cmp.Or(valid.Text("carrier", carrier, 255), valid.Text("tracking_no", trackingNo, 255))
}

// checkQuantities checks a list of units. It refuses an empty one, so that a caller's bug is not taken to mean "everything".
func checkQuantities[Entry any](field string, entries []Entry, quantityOf func(Entry) int64) error {
	if entries != nil && (len(entries) == 0 || len(entries) > itemsMax) {
		return errs.Invalid("%s must have 1 to %d entries, or be left out", field, itemsMax)
	}
	for i, entry := range entries {
		if err := valid.Between("quantity", quantityOf(entry), 1, stock.UnitsMax); err != nil {
			return errs.Invalid("%s[%d].%v", field, i, err)
		}
	}
	return nil
}
