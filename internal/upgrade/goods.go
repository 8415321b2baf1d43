package upgrade

// Earlier releases kept what became of a unit in three places: the order's status, its refunds, and its stock
// movements. These functions gather that into the order's progress.

import (
	"cmp"
	"fmt"
	"slices"

	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/ident"
	"orderd/internal/stock"
)

// countGoods stores what the status stood for.
func countGoods(c *order.Change, h history) {
	c.ShippedAt = h.shippedAt
	untouched := len(c.Refunds)+len(c.Disputes)+len(h.returns) == 0 && !c.Ended() && c.Status != order.Shipped
	if untouched {
		return
	}
	if len(c.Progress) == 0 {
		c.Progress = make([]order.Progress, len(c.Items))
		refundedWhole := c.AmountRefunded >= c.AmountPaid && (c.AmountPaid > 0 || c.Status == order.Refunded)
		for i := 0; i < len(c.Items) && refundedWhole; i++ {
			c.Progress[i].Refunded = c.Items[i].Quantity
		}
	}
	for i, item := range c.Items {
		p := &c.Progress[i]
		if c.Passed(order.ActionShip) {
			p.Shipped = item.Quantity - p.Dropped
		} else if c.Ended() {
			p.Dropped = item.Quantity - p.Shipped
		}
	}
}

// recordShipments makes a row for the units that the first release shipped.
func recordShipments(c *order.Change, h history) {
	recorded := map[int64]int64{}
	for i, s := range c.Shipments {
		c.Shipments[i].Keyless = !slices.ContainsFunc(h.keyedParcels, s.CreatedAt.Equal)
		for _, item := range s.Items {
			recorded[item.Line] += item.Quantity
		}
	}
	var unrecorded []order.LineUnits
	for _, l := range c.Lines() {
		if l.Shipped > recorded[l.Number] {
			unrecorded = append(unrecorded, order.LineUnits{Line: l.Number, Quantity: l.Shipped - recorded[l.Number]})
		}
	}
	if unrecorded == nil {
		return
	}
	shippedAt := *cmp.Or(h.shippedAt, &c.UpdatedAt)
	c.Shipments = append(c.Shipments, order.Shipment{
		ShipmentNo: ident.Derive("shp_", c.OrderNo),
		OrderNo:    c.OrderNo,
		Position:   c.Version,
		Items:      unrecorded,
		Carrier:    c.Carrier,
		TrackingNo: c.TrackingNo,
		Keyless:    true,
		CreatedAt:  shippedAt,
		UpdatedAt:  shippedAt,
	})
}

// countReturns gives each unit that is back in stock a line. It describes those that were restocked and then
// shipped all the same, so that the stock has units which do not exist.
func countReturns(c *order.Change, h history) (oversold []string) {
	back, afterShipping := backInStock(c.Order, h)
	for _, r := range c.Refunds {
		for _, item := range r.Goods.Items {
			l := c.Lines()[item.Line-1]
			arrived := max(0, min(item.Arrived, back[l.SKU], l.Shipped-l.Returned))
			c.Progress[item.Line-1].Returned += arrived
			back[l.SKU] -= arrived
			afterShipping[l.SKU] -= arrived
		}
	}
	for _, l := range c.Lines() {
		if arrived := min(back[l.SKU], afterShipping[l.SKU], l.Shipped-l.Returned); arrived > 0 {
			c.Progress[l.Number-1].Returned += arrived
			back[l.SKU] -= arrived
			afterShipping[l.SKU] -= arrived
		}
	}
	for _, l := range c.Lines() {
		if dropped := min(back[l.SKU], l.Waiting()); dropped > 0 {
			c.Progress[l.Number-1].Dropped += dropped
			back[l.SKU] -= dropped
		}
	}
	for _, l := range c.Lines() {
		if phantom := min(back[l.SKU], l.Shipped-l.Returned); phantom > 0 {
			c.Progress[l.Number-1].Returned += phantom
			back[l.SKU] -= phantom
			oversold = append(oversold, fmt.Sprintf("%d of %s on line %d went back in stock with a refund, and shipped afterwards all the same. "+
				"Count that product, correct its stock, and dismiss this case.", phantom, l.SKU, l.Number))
		}
	}
	return oversold
}

// backInStock counts the units in stock that the dropped ones do not explain, and how many of them are known to have shipped first.
func backInStock(o order.Order, h history) (back, afterShipping stock.Units) {
	back, afterShipping = stock.Units{}, stock.Units{}
	for _, m := range h.returns {
		if o.SaleID != "" && m.Reason != "restocked" {
			continue // A sale's unit that is dropped returns through its sale.
		}
		back[m.SKU] += m.Quantity
		if last := len(o.Shipments) - 1; last >= 0 && m.Reason == "restocked" && !m.CreatedAt.Before(o.Shipments[last].CreatedAt) {
			afterShipping[m.SKU] += m.Quantity
		}
	}
	for _, l := range o.Lines() {
		if l.SKU != "" {
			back[l.SKU] -= l.Dropped
		}
		var noted int64
		for _, units := range h.cameBack {
			noted += units[l.SKU]
		}
		afterShipping[l.SKU] = max(afterShipping[l.SKU], noted)
	}
	return back, afterShipping
}

// reserveUnits says of each refund which of its unshipped units it took from those that were waiting.
func reserveUnits(c *order.Change) {
	dropped, claimed := map[int64]int64{}, map[int64]int64{}
	for _, l := range c.Lines() {
		dropped[l.Number] = l.Dropped
	}
	for i, r := range c.Refunds {
		c.Refunds[i].Goods.Items = slices.Clone(r.Goods.Items)
		for j, item := range r.Goods.Items {
			if r.SucceededAt != nil {
				c.Refunds[i].Goods.Items[j].Reserved = min(item.Unshipped, dropped[item.Line])
				dropped[item.Line] -= min(item.Unshipped, dropped[item.Line])
			}
			if r.Status == payment.RefundSucceeded {
				claimed[item.Line] += item.Unshipped
			}
		}
	}
	for i, r := range c.Refunds {
		for j, item := range r.Goods.Items {
			if r.Status != payment.RefundPending {
				continue
			}
			l := c.Lines()[item.Line-1]
			claimed[item.Line] += item.Unshipped
			reserved := max(0, min(item.Unshipped, l.Waiting(), claimed[item.Line]-l.Dropped-l.Reserved))
			c.Refunds[i].Goods.Items[j].Reserved = reserved
			c.Progress[item.Line-1].Reserved += reserved
		}
	}
}
