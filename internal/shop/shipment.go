package shop

import (
	"cmp"
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

// CreateShipment sends some of an order's units, or all that are left. The request must have a key or a token.
func (s *Shop) CreateShipment(ctx context.Context, r Request, orderNo string, wanted api.NewParcel) (Answer, error) {
	shipmentNo := order.ShipmentNo(orderNo, r.key().Name)
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		o, returns, err := s.Payments.LockGoods(tx, orderNo)
		if err != nil {
			return Answer{}, err
		}
		known, found, err := db.Find[order.Shipment](tx.Where("shipment_no = ?", shipmentNo))
		if err != nil {
			return Answer{}, err
		}
		if found {
			return repeatShipment(known, wanted)
		}

		shipment, err := o.Pack(shipmentNo, wanted, returns, tx.Now)
		if err != nil {
			return Answer{}, err
		}
		if err := payment.CheckShippable(tx, o); err != nil {
			return Answer{}, err
		}
		if err := shipment.Announce(tx, event.ShipmentCreated, r.By.Actor); err != nil {
			return Answer{}, err
		}
		_, err = s.Orders.Ship(tx, o, shipment, r.By.Actor)
		return shipmentAnswer(http.StatusCreated, shipment), err
	})
}

// repeatShipment answers a key whose record is gone, and which only its shipment's number remembers.
func repeatShipment(known order.Shipment, wanted api.NewParcel) (Answer, error) {
	if !known.Holds(wanted.Items) {
		return Answer{}, errs.New(errs.KeyReused, "this Idempotency-Key made shipment %s, of other items", known.ShipmentNo).By(errs.LayerUniqueIndex)
	}
	return asRepeat(shipmentAnswer(http.StatusCreated, known), errs.LayerUniqueIndex), nil
}

// ShipOrder is one shipment of all that is left. It needs no key, since a repeat finds nothing left.
// A repeat may leave the tracking out, but not name another.
func (s *Shop) ShipOrder(ctx context.Context, r Request, orderNo string, with api.Shipment) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		o, returns, err := s.Payments.LockGoods(tx, orderNo)
		if err != nil {
			return Answer{}, err
		}
		if o.Passed(order.ActionShip) {
			return s.repeatAnswer(o, errs.LayerState), checkSameTracking(o, with)
		}
		shipmentNo, repeated, err := shipmentNoOfShip(tx, orderNo, with)
		if err != nil {
			return Answer{}, err
		}
		if repeated {
			return s.repeatAnswer(o, errs.LayerUniqueIndex), nil
		}
		shipment, err := o.Pack(shipmentNo, api.NewParcel{Carrier: with.Carrier, TrackingNo: with.TrackingNo}, returns, tx.Now)
		if errs.CodeOf(err) == errs.ExceedsOrder {
			return s.shipNothing(o, with)
		}
		if err != nil {
			return Answer{}, err
		}
		if err := payment.CheckShippable(tx, o); err != nil {
			return Answer{}, err
		}
		o, err = s.Orders.Ship(tx, o, shipment, r.By.Actor)
		return s.orderAnswer(http.StatusOK, o), err
	})
}

// shipmentNoOfShip lets a tracking number stand in for a key. A late repeat would otherwise take the
// units that a failed refund has freed since.
func shipmentNoOfShip(tx *db.Tx, orderNo string, with api.Shipment) (shipmentNo string, repeated bool, err error) {
	if with.TrackingNo == "" {
		return ident.New("shp_"), false, nil
	}
	shipmentNo = ident.Derive("shp_", orderNo, "tracking", with.TrackingNo)
	_, repeated, err = db.Find[order.Shipment](tx.Where("shipment_no = ?", shipmentNo))
	return shipmentNo, repeated, err
}

// shipNothing answers for an order whose last units wait for their refund to end.
func (s *Shop) shipNothing(o order.Order, with api.Shipment) (Answer, error) {
	if !o.HasShipped() {
		return Answer{}, errs.New(errs.InvalidTransition, "cannot ship an order whose units are all being refunded").By(errs.LayerState)
	}
	return s.repeatAnswer(o, errs.LayerState), checkSameTracking(o, with)
}

func checkSameTracking(o order.Order, with api.Shipment) error {
	if cmp.Or(with.Carrier, o.Carrier) != o.Carrier || cmp.Or(with.TrackingNo, o.TrackingNo) != o.TrackingNo {
		return errs.New(errs.InvalidTransition, "the order has shipped with other tracking").By(errs.LayerState)
	}
	return nil
}

// EditShipment sets or corrects the tracking of a shipment, whatever has become of its order.
func (s *Shop) EditShipment(ctx context.Context, r Request, orderNo, shipmentNo string, edit api.ParcelEdit) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		// The order is locked, because it repeats the tracking of whichever shipment is its latest.
		o, err := order.Lock(tx, orderNo)
		if err != nil {
			return Answer{}, err
		}
		shipment, changed, err := s.Orders.Correct(tx, o, shipmentNo, edit, r.By.Actor)
		if err != nil {
			return Answer{}, err
		}
		if !changed {
			return asRepeat(shipmentAnswer(http.StatusOK, shipment), errs.LayerState), nil
		}
		return shipmentAnswer(http.StatusOK, shipment), nil
	})
}

// shipmentAnswer names the order as its effect, since a shipment of an earlier release has no row.
func shipmentAnswer(status int, shipment order.Shipment) Answer {
	return newAnswer(status, shipment.View(), "order:"+shipment.OrderNo)
}
