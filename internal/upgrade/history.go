package upgrade

import (
	"cmp"
	"encoding/json"
	"time"

	"gorm.io/gorm"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/stock"
)

// history is what only an order's events and movements still know.
type history struct {
	shippedAt    *time.Time
	paidBy       string
	keyedParcels []time.Time // A shipment with a key has an event of its own, and one made by "ship" has none.
	returns      []stock.Movement
	cameBack     []stock.Units // Each refund noted the shipped units that it put in stock.
}

func readHistories(q *gorm.DB, orderNos []string) (map[string]history, error) {
	ofOrders := func(table, index string) *gorm.DB {
		return q.Table(db.UsingIndex(q, table, index)).Where("order_no IN ?", orderNos)
	}
	var events []event.Event
	var movements []stock.Movement
	var refunds []struct {
		OrderNo string
		Goods   struct {
			CameBack stock.Units `json:"came_back"`
		} `gorm:"serializer:json"`
	}
	types := []event.Type{event.OrderPaid, event.OrderShipped, event.ShipmentCreated}
	err := cmp.Or(
		ofOrders("events", "ix_events_order").Select("order_no, type, actor, created_at").Where("type IN ?", types).Find(&events).Error,
		ofOrders("stock_movements", "ix_movements_order").Where("quantity > 0").Find(&movements).Error,
		ofOrders("refunds", "ix_refunds_order").Select("order_no, goods").Find(&refunds).Error,
	)

	histories := map[string]history{}
	for _, e := range events {
		h := histories[e.OrderNo]
		switch e.Type {
		case event.OrderPaid:
			h.paidBy = e.Actor
		case event.OrderShipped:
			h.shippedAt = &e.CreatedAt
		default:
			h.keyedParcels = append(h.keyedParcels, e.CreatedAt)
		}
		histories[e.OrderNo] = h
	}
	for _, m := range movements {
		h := histories[m.OrderNo]
		h.returns = append(h.returns, m)
		histories[m.OrderNo] = h
	}
	for _, r := range refunds {
		h := histories[r.OrderNo]
		h.cameBack = append(h.cameBack, r.Goods.CameBack)
		histories[r.OrderNo] = h
	}
	return histories, err
}

// numberRefunds gives positions to the refunds of the first release. It ran only where ids are in order, and
// added a payment's events under that payment's lock.
func numberRefunds(tx *db.Tx) error {
	var payments []payment.Refund
	err := tx.Distinct("order_no", "gateway", "pay_no").
		Where("position = 0 OR status = ? AND refunds_at_failure = 0", payment.RefundFailed).Find(&payments).Error
	for i := 0; i < len(payments) && err == nil; i++ {
		err = numberRefundsOf(tx, payments[i])
	}
	return err
}

func numberRefundsOf(tx *db.Tx, of payment.Refund) error {
	var events []event.Event
	err := tx.Where("order_no = ? AND type IN ?", of.OrderNo, []event.Type{event.RefundCreated, event.RefundFailed}).Order("id").Find(&events).Error
	if err != nil {
		return err
	}
	var made int64
	for _, e := range events {
		var r api.Refund
		if err := json.Unmarshal(e.Data, &r); err != nil {
			return err
		}
		if r.Gateway != of.Gateway || r.PayNo != of.PayNo {
			continue
		}
		column := "refunds_at_failure"
		if e.Type == event.RefundCreated {
			column = "position"
			made++
		}
		if err := tx.Table("refunds").Where("refund_no = ?", r.RefundNo).Update(column, made).Error; err != nil {
			return err
		}
	}
	return nil
}
