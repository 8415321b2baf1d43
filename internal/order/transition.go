package order

import (
	"cmp"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/stock"
	"orderd/internal/valid"
)

// The methods here take the order as the transaction has just locked it.

// CancelReason says who ended an unpaid order.
type CancelReason string

const (
	Expired    CancelReason = "expired"
	ByCustomer CancelReason = "customer"
	ByShop     CancelReason = "shop"
)

func (b Book) move(tx *db.Tx, o Order, action Action, actor string, edit func(*Order)) (Order, error) {
	next, err := Next(o.Status, action)
	if err != nil {
		return o, err
	}
	return b.change(tx, o.OrderNo, Events[action], actor, func(o *Order) {
		o.Status = next
		edit(o)
	})
}

// Pay marks the order paid in full.
func (b Book) Pay(tx *db.Tx, o Order, at time.Time, actor string) (Order, error) {
	return b.move(tx, o, ActionPay, actor, func(o *Order) { o.AmountPaid, o.PaidAt = o.Amount, &at })
}

// Cancel ends an unpaid order and returns its stock.
func (b Book) Cancel(tx *db.Tx, o Order, reason CancelReason, actor string) (Order, error) {
	o, err := b.move(tx, o, ActionCancel, actor, func(o *Order) { o.CancelReason = reason })
	if err != nil {
		return o, err
	}
	return o, release(tx, o, "cancelled")
}

// Ship marks the order shipped.
func (b Book) Ship(tx *db.Tx, o Order, s api.Shipment, actor string) (Order, error) {
	if err := cmp.Or(valid.Text("carrier", s.Carrier, 255), valid.Text("tracking_no", s.TrackingNo, 255)); err != nil {
		return o, err
	}
	return b.move(tx, o, ActionShip, actor, func(o *Order) { o.Carrier, o.TrackingNo = s.Carrier, s.TrackingNo })
}

// Complete marks the order delivered.
func (b Book) Complete(tx *db.Tx, o Order, actor string) (Order, error) {
	return b.move(tx, o, ActionComplete, actor, func(*Order) {})
}

// SetRefunded records the succeeded refunds of the applied payment. When they and what was lost in
// disputes reach the total of an order that has not shipped, it ends and its stock returns.
func (b Book) SetRefunded(tx *db.Tx, o Order, refunded, lost int64, actor string) (Order, error) {
	set := func(o *Order) { o.AmountRefunded = refunded }
	_, refusal := Next(o.Status, ActionRefund)
	if ends := refusal == nil && refunded+lost >= o.Amount; !ends {
		if refunded == o.AmountRefunded {
			return o, nil
		}
		return b.change(tx, o.OrderNo, api.EventTypeOrderUpdated, actor, set)
	}
	o, err := b.move(tx, o, ActionRefund, actor, set)
	if err != nil {
		return o, err
	}
	return o, release(tx, o, "refunded")
}

// Edit changes the version that the editor saw, or nothing.
func (b Book) Edit(tx *db.Tx, o Order, version int64, edit api.OrderEdit, actor string) (Order, error) {
	switch err := cmp.Or(CheckShipping(edit.Shipping), checkMetadata(api.OrZero(edit.Metadata))); {
	case err != nil:
		return o, err
	case edit.Shipping == nil && edit.Metadata == nil:
		return o, errs.Invalid("send shipping, metadata or both")
	case version != o.Version:
		return o, errs.New(errs.VersionConflict, "order %s is at version %d, not %d", o.OrderNo, o.Version, version).By(errs.LayerVersion)
	case edit.Shipping != nil && o.Status != Init && o.Status != Paid:
		return o, errs.New(errs.InvalidTransition, "cannot change the shipping of an order that is %s", o.Status).By(errs.LayerState)
	}
	return b.change(tx, o.OrderNo, api.EventTypeOrderUpdated, actor, func(o *Order) {
		o.Shipping = cmp.Or(edit.Shipping, o.Shipping)
		o.Metadata = *cmp.Or(edit.Metadata, &o.Metadata)
	})
}

// Restock returns goods that came back, up to what the order still has out. If the refund that
// names them is ending an unshipped order, they wait for that: should it fail, they can still ship.
func Restock(tx *db.Tx, o Order, returns []api.Units, lastRefund bool) error {
	if len(returns) == 0 {
		return nil
	}
	if len(returns) > itemsMax {
		return errs.Invalid("restock has more than %d entries", itemsMax)
	}
	left, err := unreturned(tx, o)
	if err != nil {
		return err
	}
	units := stock.Units{}
	for i, r := range returns {
		if most := left[r.SKU] - units[r.SKU]; r.Quantity < 1 || r.Quantity > most {
			return errs.Invalid("restock[%d].quantity must be at least 1, and the order has %d of %.64q left to return", i, most, r.SKU)
		}
		units[r.SKU] += r.Quantity
	}
	if lastRefund && o.Status == Paid {
		return nil
	}
	return stock.Return(tx, o.OrderNo, units, "restocked")
}

func unreturned(tx *db.Tx, o Order) (stock.Units, error) {
	if o.Status == Refunded {
		return nil, nil // a sale's unit went back to its sale, which leaves no movement
	}
	return stock.Unreturned(tx, o.OrderNo, o.units())
}

// release returns the units of an order that has just ended. It ends once, so they return once.
func release(tx *db.Tx, o Order, reason string) error {
	left, err := stock.Unreturned(tx, o.OrderNo, o.units())
	switch {
	case err != nil || len(left) == 0:
		return err
	case o.SaleID != "":
		return stock.FreeUnit(tx, o.SaleID, o.CustomerID, o.OrderNo)
	default:
		return stock.Return(tx, o.OrderNo, left, reason)
	}
}
