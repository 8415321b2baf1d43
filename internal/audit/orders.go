package audit

import (
	"encoding/json"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
)

const ordersPerRead = 1000

// storedOrder leaves the items unparsed, so that damaged ones are a finding and not a failure.
type storedOrder struct {
	db.Serial
	OrderNo, SaleID string
	Status          order.Status
	Version         int64
	Items, Progress string

	ShippingAmount, ShippingTaxAmount, ShippingDiscountAmount int64
	TaxAmount, DiscountAmount, Amount                         int64
	TaxIncluded                                               bool
}

// eachOrder shows a check all orders, a few at a time.
func eachOrder(inspect func(*gorm.DB, []storedOrder) ([]string, error)) check {
	return func(q *gorm.DB) (findings []string, err error) {
		for after := int64(0); len(findings) < findingsMax; {
			var orders []storedOrder
			err := q.Table("orders").Where("id > ?", after).Order("id").Limit(ordersPerRead).Find(&orders).Error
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
		if total := totalOf(o); total != o.Amount {
			findings = append(findings, fmt.Sprintf("order %q has a total of %d, but its parts come to %d", o.OrderNo, o.Amount, total))
		}
	}
	return findings, nil
}

// totalOf is -1 if the order's parts make no sense.
func totalOf(stored storedOrder) int64 {
	o := order.Order{
		ShippingAmount:         stored.ShippingAmount,
		ShippingTaxAmount:      stored.ShippingTaxAmount,
		ShippingDiscountAmount: stored.ShippingDiscountAmount,
		TaxAmount:              stored.TaxAmount,
		DiscountAmount:         stored.DiscountAmount,
		TaxIncluded:            stored.TaxIncluded,
	}
	unreadable := json.Unmarshal([]byte(stored.Items), &o.Items)
	total, err := o.Total()
	if unreadable != nil || err != nil {
		return -1
	}
	_ = json.Unmarshal([]byte(stored.Progress), &o.Progress) // The check of units reports damage here.
	o.Amount = total
	for _, l := range o.Lines() {
		if 0 < l.Removed && l.Removed <= l.Quantity {
			total -= o.Prices().OfFirst(l.Number, l.Removed).Share
		}
	}
	return total
}

func eventsTraceTheMachine(q *gorm.DB, orders []storedOrder) (findings []string, err error) {
	numbers := make([]string, len(orders))
	for i, o := range orders {
		numbers[i] = o.OrderNo
	}
	var events []event.Event
	err = q.Select("type, order_no, order_version").Where("order_no IN ? AND (order_version > 0 OR type = ?)", numbers, event.PaymentVoided).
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

// retrace follows every path that the events allow. There are several only if a payment was voided, since
// any order.updated may have been that.
func retrace(o storedOrder, history []event.Event) (flaw string) {
	versions := slices.DeleteFunc(slices.Clone(history), func(e event.Event) bool { return e.Type == event.PaymentVoided })
	hadVoid := len(versions) < len(history)

	states := []tracedState{{status: order.Init}}
	for i, e := range versions {
		if e.OrderVersion != int64(i+1) {
			return fmt.Sprintf("has an event of version %d where that of version %d belongs", e.OrderVersion, i+1)
		}
		var next []tracedState
		for _, state := range states {
			for _, after := range state.after(e, hadVoid) {
				if !slices.Contains(next, after) {
					next = append(next, after)
				}
			}
		}
		if next == nil {
			return fmt.Sprintf("has %s as version %d, when it was %s", e.Type, i+1, states[0].status)
		}
		states = next
	}
	if int64(len(versions)) != o.Version || !slices.ContainsFunc(states, func(s tracedState) bool { return s.status == o.Status }) {
		return fmt.Sprintf("is %s at version %d, but its events end %s at version %d", o.Status, o.Version, states[0].status, len(versions))
	}
	return ""
}

type tracedState struct {
	status order.Status
	paid   bool
}

// after returns the states that an event can lead to.
func (s tracedState) after(e event.Event, mayBeVoid bool) (states []tracedState) {
	if isFirst := e.OrderVersion == 1; isFirst != (e.Type == event.OrderCreated) {
		return nil
	}
	o := order.Order{Status: s.status}
	if s.paid {
		o.PaidAt = &e.CreatedAt
	}
	if e.Type == event.OrderCreated || e.Type == event.OrderUpdated {
		states = append(states, s)
	}
	for action, announced := range order.Events {
		if next, err := o.Next(action); announced == e.Type && err == nil {
			states = append(states, tracedState{next, s.paid || action == order.ActionPay})
		}
	}
	for _, action := range []order.Action{order.ActionVoid, order.ActionReopen} {
		if next, err := o.Next(action); mayBeVoid && e.Type == event.OrderUpdated && err == nil {
			states = append(states, tracedState{status: next})
		}
	}
	return states
}
