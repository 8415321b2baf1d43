package audit

import (
	"cmp"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/stock"
)

var lineChecks = []check{
	eachOrder(unitsAddUp),
	none("shipment %q has no order", `SELECT s.shipment_no AS name FROM shipments s
		WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = s.order_no)`),
	none("order %q shipped units that it had put back in stock; see its case", `SELECT DISTINCT order_no AS name FROM cases
		WHERE kind = 'oversold' AND status = 'open'`),
}

// evidence is what an order's shipments, refunds and stock movements say of its units.
type evidence struct {
	shipped  map[int64]int64 // These three are by line.
	refunded map[int64]int64 // This counts pending refunds too.
	reserved map[int64]int64
	moved    stock.Units
}

func unitsAddUp(q *gorm.DB, orders []storedOrder) (findings []string, err error) {
	all, findings, err := readEvidence(q, orders)
	if err != nil {
		return nil, err
	}
	for _, stored := range orders {
		o := order.Order{Status: stored.Status, SaleID: stored.SaleID}
		if json.Unmarshal([]byte(stored.Items), &o.Items) != nil {
			continue // The check of totals reports this.
		}
		if stored.Progress != "" && json.Unmarshal([]byte(stored.Progress), &o.Progress) != nil {
			findings = append(findings, fmt.Sprintf("order %q has counts of its units that cannot be read", stored.OrderNo))
			continue
		}
		for _, l := range o.Lines() {
			if flaw := flawOfLine(o, l, all[stored.OrderNo]); flaw != "" {
				findings = append(findings, fmt.Sprintf("order %q has, on line %d, %s", stored.OrderNo, l.Number, flaw))
			}
		}
		for _, flaw := range flawsOfStock(o, all[stored.OrderNo].moved) {
			findings = append(findings, fmt.Sprintf("order %q has %s", stored.OrderNo, flaw))
		}
	}
	return findings, nil
}

func flawOfLine(o order.Order, l order.Line, e evidence) string {
	shipped := max(l.Shipped, e.shipped[l.Number])
	refunded := max(l.Refunded, e.refunded[l.Number])
	switch {
	case shipped > l.Quantity:
		return fmt.Sprintf("%d units shipped of %d", shipped, l.Quantity)
	case refunded > l.Quantity:
		return fmt.Sprintf("%d units refunded of %d", refunded, l.Quantity)
	case l.Waiting() < 0:
		return "units that have both shipped and returned to stock unshipped"
	case l.Shipped != e.shipped[l.Number]:
		return fmt.Sprintf("%d units shipped, but %d in its shipments", l.Shipped, e.shipped[l.Number])
	case l.Reserved != e.reserved[l.Number]:
		return fmt.Sprintf("%d units reserved, but %d in its pending refunds", l.Reserved, e.reserved[l.Number])
	case l.Returned > l.Shipped || max(l.WrittenOff, l.Removed) > l.Dropped:
		return "more units returned than shipped, or more written off than dropped"
	case l.Waiting() > 0 && (o.Ended() || o.Status == order.Shipped):
		return fmt.Sprintf("%d units waiting to ship, though it is %s", l.Waiting(), o.Status)
	default:
		return ""
	}
}

// flawsOfStock compares what an order's lines have taken from stock with what its movements have.
func flawsOfStock(o order.Order, moved stock.Units) (flaws []string) {
	out := stock.Units{}
	for _, l := range o.Lines() {
		if l.SKU != "" {
			out[l.SKU] += l.OutOfStock()
		}
	}
	for _, sku := range out.SKUs() {
		taken := -moved[sku]
		if o.SaleID != "" {
			// The sale took the unit. One that was dropped has gone back to the sale, or through it to the product.
			l := o.Lines()[0]
			taken = 1 + l.Lost - max(moved[sku]+l.Lost, l.Dropped-l.WrittenOff)
		}
		if taken != out[sku] {
			flaws = append(flaws, fmt.Sprintf("%d of %q waiting, shipped or written off, but has taken %d from stock", out[sku], sku, taken))
		}
	}
	return flaws
}

// readEvidence adds up the other rows of some orders. Its findings are those that cannot be read.
func readEvidence(q *gorm.DB, orders []storedOrder) (all map[string]evidence, findings []string, err error) {
	all = map[string]evidence{}
	var numbers []string
	for _, o := range orders {
		numbers = append(numbers, o.OrderNo)
		all[o.OrderNo] = evidence{map[int64]int64{}, map[int64]int64{}, map[int64]int64{}, stock.Units{}}
	}
	var shipments, refunds []struct{ OrderNo, Name, Content, Status string }
	var movements []stock.Movement
	err = cmp.Or(
		q.Table("shipments").Select("order_no, shipment_no AS name, items AS content").
			Where("order_no IN ? AND replaces = ''", numbers).Find(&shipments).Error,
		q.Table("refunds").Select("order_no, refund_no AS name, goods AS content, status").
			Where("order_no IN ? AND goods IS NOT NULL AND status <> ?", numbers, payment.RefundFailed).Find(&refunds).Error,
		q.Select("order_no, sku, quantity").Where("order_no IN ?", numbers).Find(&movements).Error,
	)

	for _, s := range shipments {
		var items []order.LineUnits
		if json.Unmarshal([]byte(s.Content), &items) != nil {
			findings = append(findings, fmt.Sprintf("the items of shipment %q cannot be read", s.Name))
		}
		for _, item := range items {
			all[s.OrderNo].shipped[item.Line] += item.Quantity
		}
	}
	for _, r := range refunds {
		var goods payment.Goods
		if json.Unmarshal([]byte(r.Content), &goods) != nil {
			findings = append(findings, fmt.Sprintf("the items of refund %q cannot be read", r.Name))
		}
		all[r.OrderNo].addRefund(goods, r.Status == string(payment.RefundPending))
	}
	for _, m := range movements {
		all[m.OrderNo].moved[m.SKU] += m.Quantity
	}
	return all, findings, err
}

func (e evidence) addRefund(goods payment.Goods, pending bool) {
	for _, item := range goods.Items {
		e.refunded[item.Line] += item.Quantity
	}
	if !pending {
		return
	}
	for _, item := range goods.Items {
		e.reserved[item.Line] += item.Reserved
	}
	for line, units := range goods.Reserved {
		e.reserved[line] += units
	}
}
