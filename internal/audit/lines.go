package audit

import (
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"orderd/internal/order"
	"orderd/internal/payment"
)

var lineChecks = []check{
	eachOrder(linesAddUp),
	none("shipment %q has no order", `SELECT s.shipment_no AS name FROM shipments s
		WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = s.order_no)`),
}

// lineOf names one line of one order.
type lineOf struct {
	orderNo string
	number  int64
}

// lineCounts is what an order's shipments and refunds say of one of its lines.
type lineCounts struct {
	shipped  int64
	refunded int64 // This counts pending refunds too.
}

func linesAddUp(q *gorm.DB, orders []storedOrder) (findings []string, err error) {
	counts, findings, err := countLines(q, orders)
	if err != nil {
		return nil, err
	}
	for _, stored := range orders {
		o := order.Order{Status: stored.Status}
		if json.Unmarshal([]byte(stored.Items), &o.Items) != nil {
			continue // The check of totals reports this.
		}
		if stored.Progress != "" && json.Unmarshal([]byte(stored.Progress), &o.Progress) != nil {
			findings = append(findings, fmt.Sprintf("order %q has counts of its units that cannot be read", stored.OrderNo))
			continue
		}
		for i, item := range o.Items {
			var progress order.Progress
			if i < len(o.Progress) {
				progress = o.Progress[i]
			}
			if flaw := flawOfLine(o, item, progress, counts[lineOf{stored.OrderNo, int64(i + 1)}]); flaw != "" {
				findings = append(findings, fmt.Sprintf("order %q has, on line %d, %s", stored.OrderNo, i+1, flaw))
			}
		}
	}
	return findings, nil
}

func flawOfLine(o order.Order, item order.Item, progress order.Progress, counts lineCounts) string {
	shipped := max(progress.Shipped, counts.shipped)
	refunded := max(progress.Refunded, counts.refunded)
	switch {
	case shipped > item.Quantity:
		return fmt.Sprintf("%d units shipped of %d", shipped, item.Quantity)
	case refunded > item.Quantity:
		return fmt.Sprintf("%d units refunded of %d", refunded, item.Quantity)
	case shipped+progress.Dropped > item.Quantity:
		return "units that have both shipped and returned to stock unshipped"
	case progress.Shipped != counts.shipped && !o.Passed(order.ActionShip): // An earlier release ships without a row.
		return fmt.Sprintf("%d units shipped, but %d in its shipments", progress.Shipped, counts.shipped)
	default:
		return ""
	}
}

// countLines adds up the shipments and refunds of some orders. Its findings are those that cannot be read.
func countLines(q *gorm.DB, orders []storedOrder) (counts map[lineOf]lineCounts, findings []string, err error) {
	numbers := make([]string, len(orders))
	for i, o := range orders {
		numbers[i] = o.OrderNo
	}
	var shipments, refunds []struct{ OrderNo, Name, Content string }
	err = q.Table("shipments").Select("order_no, shipment_no AS name, items AS content").Where("order_no IN ?", numbers).Find(&shipments).Error
	if err != nil {
		return nil, nil, err
	}
	err = q.Table("refunds").Select("order_no, refund_no AS name, goods AS content").
		Where("order_no IN ? AND goods IS NOT NULL AND status <> ?", numbers, payment.RefundFailed).Find(&refunds).Error
	if err != nil {
		return nil, nil, err
	}

	counts = map[lineOf]lineCounts{}
	for _, s := range shipments {
		var items []order.LineUnits
		if json.Unmarshal([]byte(s.Content), &items) != nil {
			findings = append(findings, fmt.Sprintf("the items of shipment %q cannot be read", s.Name))
		}
		for _, item := range items {
			c := counts[lineOf{s.OrderNo, item.Line}]
			c.shipped += item.Quantity
			counts[lineOf{s.OrderNo, item.Line}] = c
		}
	}
	for _, r := range refunds {
		var goods order.Goods
		if json.Unmarshal([]byte(r.Content), &goods) != nil {
			findings = append(findings, fmt.Sprintf("the items of refund %q cannot be read", r.Name))
		}
		for _, item := range goods.Items {
			c := counts[lineOf{r.OrderNo, item.Line}]
			c.refunded += item.Quantity
			counts[lineOf{r.OrderNo, item.Line}] = c
		}
	}
	return counts, findings, nil
}
