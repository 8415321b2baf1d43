package order

import (
	"time"

	"orderd/api"
	"orderd/internal/credit"
	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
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
	next, err := o.Next(action)
	if err != nil {
		return o, nil, err
	}
	o.Status = next
	set["status"] = next
	o, write := s.nextVersion(o, set, Events[action], actor, now)
	return o, write, nil
}

// Authorize marks the order's money as held until a time.
func (s Service) Authorize(o Order, until time.Time, actor string, now time.Time) (Order, db.Write, error) {
	o.AuthorizationExpiresAt = &until
	return s.move(o, ActionAuthorize, columns{"authorization_expires_at": until}, actor, now)
}

// Pay marks the order paid, by its credit and the amount received. That is the amount due, unless only
// part of a hold was captured.
func (s Service) Pay(o Order, received int64, paidAt time.Time, actor string, now time.Time) (Order, db.Write, error) {
	// The machine is asked before the order has its money, since it refuses to pay a paid order.
	next, err := o.Next(ActionPay)
	if err != nil {
		return o, nil, err
	}
	o.Status = next
	o.AmountPaid = o.CreditAmount + received
	o.PaidAt = &paidAt
	set := columns{"status": next, "amount_paid": o.AmountPaid, "paid_at": paidAt}
	o, write := s.nextVersion(o, set, event.OrderPaid, actor, now)
	return o, write, nil
}

// Cancel ends an unpaid order. Its credit returns, and so do its units that have not shipped.
func (s Service) Cancel(o Order, reason CancelReason, actor string, now time.Time) (Order, db.Write, error) {
	if o.HasShipped() && reason == ByCustomer {
		return o, nil, refuse("only the shop can cancel an order of which something has shipped")
	}
	units := o.unshippedUnits()
	o.CancelReason = reason
	o, write, err := s.move(o, ActionCancel, columns{"cancel_reason": reason}, actor, now)
	write = append(write, release(o, units, "cancelled"))
	return o, append(write, o.moveCredit(credit.Returned, o.CreditAmount, actor)...), err
}

// Complete marks the order delivered.
func (s Service) Complete(o Order, actor string, now time.Time) (Order, db.Write, error) {
	return s.move(o, ActionComplete, columns{}, actor, now)
}

// Edit replaces the fields that an edit has. The edit has passed CheckEdit.
func (s Service) Edit(o Order, edit api.OrderEdit, actor string, now time.Time) (Order, db.Write, error) {
	if err := o.checkNotErased(); err != nil {
		return o, nil, err
	}
	set := columns{}
	if edit.Email != nil {
		o.Email = *edit.Email
		set["email"] = o.Email
	}
	if edit.Shipping != nil {
		if o.Passed(ActionShip) || o.Passed(ActionCancel) || o.Passed(ActionRefund) {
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

// moveCredit takes or returns the order's store credit. An order is made once and cancelled once, so
// each happens once.
func (o Order) moveCredit(kind credit.Kind, amount int64, actor string) db.Write {
	if amount == 0 {
		return nil
	}
	return db.Write{credit.Step(credit.Movement{
		CustomerID: o.CustomerID,
		Currency:   o.Currency,
		Kind:       kind,
		Amount:     amount,
		OrderNo:    o.OrderNo,
		Actor:      actor,
	})}
}

// release is the step that returns the units of an order that is ending. It ends once, so they return once.
func release(o Order, units stock.Units, reason string) db.Step {
	if o.SaleID != "" && len(units) > 0 {
		return stock.FreeUnit(o.SaleID, o.CustomerID, o.OrderNo)
	}
	return stock.Return(o.OrderNo, units, reason, o.UpdatedAt)
}
