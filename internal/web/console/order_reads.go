package console

import (
	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/shop"
)

// wholeOrder is a loaded order, and what its page and the checks of its forms work out from it.
type wholeOrder struct {
	order.Order

	Refundable int64
	Promised   int64 // These refunds have succeeded, or still may.
	Disputed   int64
	// MoneyAllowsShipping is false once all that was paid is refunded, on its way back, or disputed.
	MoneyAllowsShipping bool

	UnitsToShip   []order.LineUnits
	UnitsToRefund []order.LineUnits
	ShippingLeft  int64 // This is the shipping's share, until it has a refund.
}

func (r *request) readOrder(orderNo string) (wholeOrder, error) {
	o, err := r.LoadOrder(r.ctx, auth.Caller{}, orderNo)
	return wholeOf(o), err
}

// checkOrder makes a write hand the order that it acts on to check, and stop if that fails.
func (r *request) checkOrder(form *shop.Request, check func(wholeOrder) error) {
	form.CheckOrder = func(o order.Order) error { return check(wholeOf(o)) }
}

func wholeOf(o order.Order) wholeOrder {
	funds := o.Funds()
	w := wholeOrder{
		Order:               o,
		Refundable:          funds.Refundable(),
		Promised:            funds.Promised(),
		Disputed:            funds.Disputed + funds.Lost,
		MoneyAllowsShipping: o.CheckPaidFor() == nil,
		UnitsToShip:         o.LeftToShip(),
		UnitsToRefund:       o.LeftToRefund(),
	}
	if !o.ShippingRefunded() {
		w.ShippingLeft = o.ShippingShare()
	}
	return w
}

// takeBack works out what a refund of these items would be for, and what it would give back.
func (o wholeOrder) takeBack(wanted api.NewRefund) (goods payment.Goods, owed int64, err error) {
	request, err := shop.RefundRequestOf(wanted, "")
	if err != nil {
		return goods, 0, err
	}
	goods, err = o.Preview(request.Items, request.Shipping)
	return goods, o.OwedFor(goods), err
}
