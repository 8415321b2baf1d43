package console

import (
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/search"
)

// orderRow is an order in a list.
type orderRow struct {
	order.Order
	BeingRefunded bool
	Reasons       []search.Reason // A search has matched these.
}

// OrderRows adds what an order's own row does not know: that its pending refunds take all that is left.
func (f frame) OrderRows(orders []order.Order) (rows []orderRow, err error) {
	var numbers []string
	for _, o := range orders {
		numbers = append(numbers, o.OrderNo)
	}
	var refunds []payment.Refund
	err = f.r.DB.Read(f.r.ctx).Select("order_no", "amount").
		Where("order_no IN ? AND status = ?", numbers, payment.RefundPending).
		Where(`NOT EXISTS (SELECT 1 FROM payment_record p
			WHERE p.gateway = refunds.gateway AND p.pay_no = refunds.pay_no AND p.disposition <> ?)`, payment.Applied).
		Find(&refunds).Error
	if err != nil {
		return nil, err
	}
	pending := map[string]int64{}
	for _, r := range refunds {
		pending[r.OrderNo] += r.Amount
	}
	for _, o := range orders {
		rows = append(rows, orderRow{Order: o, BeingRefunded: isBeingRefunded(o, o.AmountRefunded+pending[o.OrderNo])})
	}
	return rows, nil
}

// isBeingRefunded reports whether all that was paid has a refund, and some of those have not ended.
func isBeingRefunded(o order.Order, promised int64) bool {
	return o.AmountRefunded < o.AmountPaid && promised >= o.AmountPaid
}
