package audit

import (
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
)

const ordersPerRead = 1000

// storedOrder leaves the items unparsed, so that damaged ones are a finding and not a failure.
type storedOrder struct {
	db.Serial
	OrderNo, SaleID                                   string
	Status                                            order.Status
	Version                                           int64
	Items, Progress                                   string
	ShippingAmount, TaxAmount, DiscountAmount, Amount int64
}

// eachOrder shows a check all orders, a few at a time.
func eachOrder(inspect func(*gorm.DB, []storedOrder) ([]string, error)) check {
	return func(q *gorm.DB) (findings []string, err error) {
		for after := int64(0); len(findings) < findingsMax; {
			var orders []storedOrder
			err := q.Table("orders").Select("id, order_no, sale_id, status, version, items, progress, shipping_amount, tax_amount, discount_amount, amount").
				Where("id > ?", after).Order("id").Limit(ordersPerRead).Find(&orders).Error
			if err != nil {
				return nil, err
			}
			if len(orders) == 0 {
				return findings, nil
			}
			found, err := inspect(q, orders)
			if err != nil {
				return nil, err
			}
			findings, after = append(findings, found...), orders[len(orders)-1].ID
		}
		return findings[:findingsMax], nil
	}
}

func totalsAddUp(_ *gorm.DB, orders []storedOrder) (findings []string, _ error) {
	for _, o := range orders {
		parts := order.Order{ShippingAmount: o.ShippingAmount, TaxAmount: o.TaxAmount, DiscountAmount: o.DiscountAmount}
		unreadable := json.Unmarshal([]byte(o.Items), &parts.Items)
		if total, err := parts.Total(); unreadable != nil || err != nil || total != o.Amount {
			findings = append(findings, fmt.Sprintf("order %q has a total of %d, but its parts come to %d", o.OrderNo, o.Amount, total))
		}
	}
	return findings, nil
}

func eventsTraceTheMachine(q *gorm.DB, orders []storedOrder) (findings []string, err error) {
	numbers := make([]string, len(orders))
	for i, o := range orders {
		numbers[i] = o.OrderNo
	}
	var events []event.Event
	err = q.Select("type, order_no, order_version").Where("order_no IN ? AND order_version > 0", numbers).
		Order("order_version").Find(&events).Error
	histories := map[string][]event.Event{}
	for _, e := range events {
		histories[e.OrderNo] = append(histories[e.OrderNo], e)
	}
	for _, o := range orders {
		if flaw := retrace(o, histories[o.OrderNo]); flaw != "" {
			findings = append(findings, fmt.Sprintf("order %q %s", o.OrderNo, flaw))
		}
	}
	return findings, err
}

func retrace(o storedOrder, history []event.Event) (flaw string) {
	traced := order.Order{Status: order.Init}
	for i, e := range history {
		if e.OrderVersion != int64(i+1) {
			return fmt.Sprintf("has an event of version %d where that of version %d belongs", e.OrderVersion, i+1)
		}
		legal := e.Type == event.OrderCreated && i == 0 || e.Type == event.OrderUpdated && i > 0
		for action, announced := range order.Events {
			if announced == e.Type && i > 0 {
				next, err := traced.Next(action)
				traced.Status, legal = next, err == nil
			}
		}
		if !legal {
			return fmt.Sprintf("has %s as version %d, when it was %s", e.Type, i+1, traced.Status)
		}
		if e.Type == event.OrderPaid {
			traced.PaidAt = &e.CreatedAt
		}
	}
	if int64(len(history)) != o.Version || traced.Status != o.Status {
		return fmt.Sprintf("is %s at version %d, but its events end %s at version %d", o.Status, o.Version, traced.Status, len(history))
	}
	return ""
}
