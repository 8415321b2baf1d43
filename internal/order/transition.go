package order

import (
	"cmp"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
	"orderd/internal/stock"
)

// Each method here takes an order as it was read, and returns it as it will be, with the write that
// makes it so. That write fails with ErrStale if the order has changed meanwhile.

// CancelReason says who ended an unpaid order.
type CancelReason string

const (
	Expired    CancelReason = "expired"
	ByCustomer CancelReason = "customer"
	ByShop     CancelReason = "shop"
)

// move asks the state machine, and then makes the order's next version.
func (s Service) move(o Order, action Action, set columns, actor string, now time.Time) (Order, db.Write, error) {
	next, err := Next(o.Status, action)
	if err != nil {
		return o, nil, err
	}
	o.Status = next
	set["status"] = next
	o, write := s.nextVersion(o, set, Events[action], actor, now)
	return o, write, nil
}

// Pay marks the order paid in full.
func (s Service) Pay(o Order, paidAt time.Time, actor string, now time.Time) (Order, db.Write, error) {
	o.AmountPaid = o.Amount
	o.PaidAt = &paidAt
	return s.move(o, ActionPay, columns{"amount_paid": o.AmountPaid, "paid_at": paidAt}, actor, now)
}

// Cancel ends an unpaid order and returns its stock.
func (s Service) Cancel(o Order, reason CancelReason, actor string, now time.Time) (Order, db.Write, error) {
	o.CancelReason = reason
	o, write, err := s.move(o, ActionCancel, columns{"cancel_reason": reason}, actor, now)
	return o, append(write, release(o, o.units(), "cancelled")), err
}

// Ship marks the order shipped.
func (s Service) Ship(o Order, with api.Shipment, actor string, now time.Time) (Order, db.Write, error) {
	if err := cmp.Or(valid.Text("carrier", with.Carrier, 255), valid.Text("tracking_no", with.TrackingNo, 255)); err != nil {
		return o, nil, err
	}
	o.Carrier = with.Carrier
	o.TrackingNo = with.TrackingNo
	return s.move(o, ActionShip, columns{"carrier": o.Carrier, "tracking_no": o.TrackingNo}, actor, now)
}

// Complete marks the order delivered.
func (s Service) Complete(o Order, actor string, now time.Time) (Order, db.Write, error) {
	return s.move(o, ActionComplete, columns{}, actor, now)
}

// Edit replaces the order's shipping, its metadata or both. The edit has passed CheckEdit.
func (s Service) Edit(o Order, edit api.OrderEdit, actor string, now time.Time) (Order, db.Write, error) {
	set := columns{}
	if edit.Shipping != nil {
		if o.Status != Init && o.Status != Paid {
			return o, nil, errs.New(errs.InvalidTransition, "cannot change the shipping of an order that is %s", o.Status).By(errs.LayerState)
		}
		o.Shipping = (*Shipping)(edit.Shipping)
		set["shipping"] = string(render.JSON(o.Shipping))
	}
	if edit.Metadata != nil {
		o.Metadata = *edit.Metadata
		set["metadata"] = string(render.JSON(o.Metadata))
	}
	o, write := s.nextVersion(o, set, event.OrderUpdated, actor, now)
	return o, write, nil
}

// release is the step that returns the units of an order that is ending. It ends once, so they return once.
func release(o Order, units stock.Units, reason string) db.Step {
	if o.SaleID != "" && len(units) > 0 {
		return stock.FreeUnit(o.SaleID, o.CustomerID, o.OrderNo)
	}
	return stock.Return(o.OrderNo, units, reason, o.UpdatedAt)
}
