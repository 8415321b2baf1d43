package upgrade

import (
	"slices"

	"orderd/internal/order"
	"orderd/internal/payment"
)

// countTax gives each refund the tax that was in it, as if they were made again in their order.
func countTax(c *order.Change) {
	if c.TaxAmount == 0 || len(c.Refunds) == 0 {
		return
	}
	prices := c.Prices()
	refunded := map[int64]int64{}
	for i := range c.Refunds {
		r := &c.Refunds[i]
		if p := c.Payment(r.Gateway, r.PayNo); p != nil && p.Disposition != payment.Applied {
			continue
		}
		r.Goods.Items = slices.Clone(r.Goods.Items)
		for j, item := range r.Goods.Items {
			upTo := min(refunded[item.Line]+item.Quantity, c.Items[item.Line-1].Quantity)
			r.Goods.Items[j].Tax = prices.OfFirst(item.Line, upTo).Less(prices.OfFirst(item.Line, upTo-item.Quantity)).Tax
			if r.Status != payment.RefundFailed {
				refunded[item.Line] = upTo
			}
		}
		before := c.Order
		before.Refunds = c.Refunds[:i]
		r.TaxAmount = before.TaxIn(*r)
	}
}
