package console

// This is the only file that reads the rows which belong to an order. Its page and the checks of its
// forms are pure functions of what it returns.

import (
	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/shop"
)

// wholeOrder is an order with its rows, oldest first, and what follows from them.
type wholeOrder struct {
	order.Order
	Attempts  []payment.Attempt
	Payments  []payment.Payment
	Refunds   []payment.Refund
	Shipments []order.Shipment
	Cases     []cases.Case

	Refundable int64
	Promised   int64 // These refunds have succeeded, or still may.
	Disputed   int64
	// MoneyAllowsShipping is false once all that was paid is refunded, on its way back, or disputed.
	MoneyAllowsShipping bool

	UnitsToShip   []order.LineUnits
	UnitsToRefund []order.LineUnits
	ShippingLeft  int64 // This is the shipping's share, until it has a refund.
	// takeBack works out what a refund of these items would be for, and their share of the money.
	takeBack func(api.NewRefund) (goods order.Goods, share int64, err error)
}

func (r *request) readOrder(orderNo string) (wholeOrder, error) {
	o, err := order.Get(r.ctx, r.DB, orderNo)
	if err != nil {
		return wholeOrder{}, err
	}
	return readRest(r.DB.Read(r.ctx), o)
}

// checkOrder makes a write hand the order that it acts on to check, and stop if that fails.
func (r *request) checkOrder(form *shop.Request, check func(wholeOrder) error) {
	form.Check = func(tx *db.Tx) error {
		o, err := order.Lock(tx, r.orderNo())
		if err != nil {
			return err
		}
		whole, err := readRest(tx.DB, o)
		if err != nil {
			return err
		}
		return check(whole)
	}
}

func readRest(q *gorm.DB, o order.Order) (w wholeOrder, err error) {
	w.Order = o
	if w.Attempts, err = rowsOf[payment.Attempt](q, o.OrderNo); err != nil {
		return w, err
	}
	if w.Payments, err = rowsOf[payment.Payment](q, o.OrderNo); err != nil {
		return w, err
	}
	if w.Refunds, err = rowsOf[payment.Refund](q, o.OrderNo); err != nil {
		return w, err
	}
	if w.Cases, err = rowsOf[cases.Case](q, o.OrderNo); err != nil {
		return w, err
	}
	if w.Shipments, err = order.ReadShipments(q, o); err != nil {
		return w, err
	}
	funds, err := payment.ReadFunds(q, o)
	if err != nil {
		return w, err
	}
	returns, err := payment.ReadReturns(q, o)
	if err != nil {
		return w, err
	}

	w.Refundable = funds.Refundable()
	w.Promised = funds.Promised()
	w.Disputed = funds.Disputed()
	w.MoneyAllowsShipping = payment.CheckShippable(&db.Tx{DB: q}, o) == nil
	w.UnitsToShip = o.LeftToShip(returns)
	w.UnitsToRefund = o.LeftToRefund(returns)
	if !returns.HaveShipping() {
		w.ShippingLeft = o.ShippingShare()
	}
	w.takeBack = func(wanted api.NewRefund) (order.Goods, int64, error) {
		goods, err := o.TakeBack(wanted.Items, wanted.IncludeShipping, returns)
		return goods, o.ShareOf(goods), err
	}
	return w, nil
}
