package search

import (
	"strconv"
	"time"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/money"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/render"
)

var lineHeader = []string{
	"\uFEFForder_no", "created_at", "paid_at", "shipped_at", "status", "country", "currency",
	"line", "sku", "name", "tax_rate", "quantity", "amount", "tax_amount", "discount_amount",
	"quantity_refunded", "amount_refunded", "tax_refunded", "discount_refunded", "signed_amount",
}

// addRefunds gives each order its succeeded refunds.
func addRefunds(q *gorm.DB, orders []order.Order) error {
	byNumber := map[string]*order.Order{}
	var orderNos []string
	for i, o := range orders {
		byNumber[o.OrderNo] = &orders[i]
		orderNos = append(orderNos, o.OrderNo)
	}
	// The refund of a payment that paid no order gives back nothing of the order.
	const ofOrder = `NOT EXISTS (SELECT 1 FROM payment_record p
		WHERE p.pay_no = refunds.pay_no AND p.gateway = refunds.gateway AND p.disposition <> ?)`
	var refunds []payment.Refund
	err := q.Where("order_no IN ? AND +status = ?", orderNos, payment.RefundSucceeded).Where(ofOrder, payment.Applied).Find(&refunds).Error
	for _, r := range refunds {
		byNumber[r.OrderNo].Refunds = append(byNumber[r.OrderNo].Refunds, r)
	}
	return err
}

// units are so many of a line, and what they cost together.
type units struct {
	count int64
	order.Cost
}

// lineRow is a line, the shipping, or what was refunded of neither.
type lineRow struct {
	line string
	order.Item
	sold, refunded units
}

// lineRows returns rows whose amounts add up to the order's, and whose refunds add up to its own.
func lineRows(o order.Order, zone *time.Location) (cells [][]string) {
	var rows []lineRow
	prices := o.Prices()
	for _, l := range o.Lines() {
		cost := prices.OfFirst(l.Number, l.Quantity).Less(prices.OfFirst(l.Number, l.Removed))
		rows = append(rows, lineRow{line: strconv.FormatInt(l.Number, 10), Item: l.Item, sold: units{l.Sold(), cost}})
	}
	shipping := lineRow{line: "shipping", Item: order.Item{UnitAmount: o.ShippingAmount}}
	shipping.sold = units{1, order.Cost{Share: o.ShippingShare(), Tax: o.ShippingTaxAmount}}

	rest := order.Cost{Share: o.AmountRefunded}
	for _, r := range o.Refunds {
		rest.Tax += r.TaxAmount
		for _, item := range r.Goods.Items {
			refunded := &rows[item.Line-1].refunded
			refunded.count += item.Quantity
			refunded.Share += item.Share
			refunded.Tax += item.Tax
		}
		if r.Goods.Shipping {
			shipping.refunded = shipping.sold
		}
	}
	if o.ShippingAmount > 0 || o.ShippingTaxAmount > 0 {
		rows = append(rows, shipping)
	}
	for _, row := range rows {
		rest = rest.Less(row.refunded.Cost)
	}
	if rest != (order.Cost{}) {
		rows = append(rows, lineRow{line: "other", refunded: units{Cost: rest}})
	}
	for _, row := range rows {
		cells = append(cells, row.cells(o, zone))
	}
	return cells
}

func (r lineRow) cells(o order.Order, zone *time.Location) []string {
	text := render.TextCell
	amount := func(minor int64) string { return money.Format(minor, o.Currency) }
	count := func(u units) string { return strconv.FormatInt(u.count, 10) }
	discount := func(u units) string {
		if u.count == 0 {
			return amount(0)
		}
		undiscounted := r.UnitAmount * u.count
		if !o.TaxIncluded {
			undiscounted += u.Tax
		}
		return amount(max(0, undiscounted-u.Share))
	}
	rate := r.TaxRate
	if _, err := strconv.ParseFloat(rate, 64); err != nil {
		rate = text(rate) // A rate that is a number stays one, for a spreadsheet to compute with.
	}
	return []string{
		text(o.OrderNo), timeCell(&o.CreatedAt, zone), timeCell(o.PaidAt, zone), timeCell(o.ShippedAt, zone),
		string(o.Status), api.OrZero(o.Shipping).Country, o.Currency,
		r.line, text(r.SKU), text(r.Name), rate,
		count(r.sold), amount(r.sold.Share), amount(r.sold.Tax), discount(r.sold),
		count(r.refunded), amount(r.refunded.Share), amount(r.refunded.Tax), discount(r.refunded),
		amount(r.sold.Share - r.refunded.Share),
	}
}
