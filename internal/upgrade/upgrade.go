// Package upgrade brings the orders that an earlier release stored to today's meaning, so that no other code
// need read them specially. It follows the SQL migrations, and goes on where it stopped after a crash.
package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/store"
)

const (
	ordersPerCommit = 200
	progressEvery   = 5 * time.Second
)

// cursor says that the orders up to LastID are still to be done.
type cursor struct {
	db.Serial
	LastID int64
}

func (cursor) TableName() string { return "order_upgrade" }

// Check refuses a database whose upgrade has not finished.
func Check(ctx context.Context, d *db.DB) error {
	var c cursor
	if err := d.Read(ctx).Take(&c).Error; err != nil || c.LastID == 0 {
		return err
	}
	return errors.New("the stored orders are older than this orderd; run orderd migrate")
}

// Run finishes the upgrade. Instances that start together take turns at it.
func Run(ctx context.Context, d *db.DB, log *slog.Logger) error {
	var c cursor
	if err := d.Read(ctx).Take(&c).Error; err != nil {
		return err
	}
	for reported := (time.Time{}); c.LastID > 0; {
		if time.Since(reported) > progressEvery {
			log.Info("bringing stored orders up to date", "left_at_most", c.LastID)
			reported = time.Now()
		}
		if err := d.Tx(ctx, func(tx *db.Tx) error { return step(tx, &c) }); err != nil {
			return fmt.Errorf("bring stored orders up to date: %w", err)
		}
	}
	return nil
}

// step does the newest orders that are left, and moves the cursor past them.
func step(tx *db.Tx, c *cursor) error {
	if err := tx.ForUpdate().Take(c).Error; err != nil || c.LastID == 0 {
		return err
	}
	var next []order.Order
	if err := tx.Select("id", "order_no").Where("id <= ?", c.LastID).Order("id DESC").Limit(ordersPerCommit).Find(&next).Error; err != nil {
		return err
	}
	c.LastID = 0
	if len(next) == ordersPerCommit {
		c.LastID = next[len(next)-1].ID - 1
	}
	var orderNos []string
	for _, o := range next {
		orderNos = append(orderNos, o.OrderNo)
	}
	if err := upgradeOrders(tx, orderNos); err != nil {
		return err
	}
	if c.LastID == 0 {
		// A pending refund may have been sent until the old release stopped, so its gateway's lag counts from now.
		sent := tx.Table("refunds").Where("status = ?", payment.RefundPending).Update("sent_at", tx.Now)
		if err := cmp.Or(sent.Error, numberRefunds(tx)); err != nil {
			return err
		}
	}
	return tx.Model(c).Update("last_id", c.LastID).Error
}

func upgradeOrders(tx *db.Tx, orderNos []string) error {
	orders, err := store.Read(tx.DB, orderNos)
	if err != nil {
		return err
	}
	histories, err := readHistories(tx.DB, orderNos)
	if err != nil {
		return err
	}

	var w writes
	for _, orderNo := range orderNos {
		c := orders[orderNo].Change("", tx.Now, order.Policy{})
		h := histories[orderNo]
		countGoods(c, h)
		recordShipments(c, h)
		oversold := countReturns(c, h)
		reserveUnits(c)
		countTax(c)
		w.add(c, h, oversold)
	}
	return w.write(tx)
}

// writes are made directly, because the store would take the new counts for goods that have just moved.
type writes struct {
	orders       []db.Edit[order.Order]
	payments     []db.Edit[payment.Payment]
	refunds      []db.Edit[payment.Refund]
	shipments    []db.Edit[order.Shipment]
	newShipments []order.Shipment
	references   []payment.Reference
	cases        []cases.Case
	jobs         []job.Job
}

func (w *writes) add(c *order.Change, h history, oversold []string) {
	for i := range c.Payments {
		if p := &c.Payments[i]; p.Gateway == payment.GatewayOffline {
			p.Actor = h.paidBy
			w.references = append(w.references, payment.ReferencesOf([]payment.Payment{{Reference: p.PayNo, PayNo: p.PayNo, OrderNo: p.OrderNo}})...)
		}
	}
	if !reflect.DeepEqual(c.Progress, c.Before.Progress) || c.ShippedAt != nil {
		w.orders = append(w.orders, db.Edit[order.Order]{Before: c.Before, After: c.Order})
	}
	w.payments = append(w.payments, db.Edits(c.Before.Payments, c.Payments)...)
	w.refunds = append(w.refunds, db.Edits(c.Before.Refunds, c.Refunds)...)
	w.shipments = append(w.shipments, db.Edits(c.Before.Shipments, c.Shipments)...)
	w.newShipments = append(w.newShipments, c.Shipments[len(c.Before.Shipments):]...)

	for _, detail := range oversold {
		w.cases = append(w.cases, cases.Case{Kind: order.CaseOversold, Detail: detail, OrderNo: c.OrderNo})
	}
	w.addUnseenOverlap(c.Order)

	// Ending an order takes an event, which only a running instance can render.
	recounted := c.Change("", c.Now, order.Policy{})
	if recounted.Recount(); recounted.Status != c.Status {
		w.jobs = append(w.jobs, job.Job{Queue: order.RecountQueue, Lane: order.RecountQueue, Subject: c.OrderNo, DueAt: c.Now, CreatedAt: c.Now})
	}
}

// addUnseenOverlap opens a case for money that has gone back twice, if nobody was told.
func (w *writes) addUnseenOverlap(o order.Order) {
	for _, k := range o.Cases {
		if k.Kind == order.CaseRefundOverlap && k.Resolution != cases.Cleared {
			return
		}
	}
	for _, p := range o.Payments {
		if o.Overpaid(p) {
			w.cases = append(w.cases, cases.Case{Kind: order.CaseRefundOverlap, Detail: o.Overlap(p), OrderNo: p.OrderNo, Gateway: p.Gateway, PayNo: p.PayNo})
		}
	}
}

func (w *writes) write(tx *db.Tx) error {
	for _, k := range w.cases {
		if err := cases.Open(tx, k, k.OrderNo, k.PayNo, k.Detail); err != nil {
			return err
		}
	}
	return cmp.Or(
		db.UpdateAll(tx, w.orders, ""),
		db.UpdateAll(tx, w.payments, ""),
		db.UpdateAll(tx, w.refunds, ""),
		db.UpdateAll(tx, w.shipments, ""),
		db.InsertAll(tx, w.newShipments),
		insertReferences(tx.DB, w.references),
		job.Schedule(tx, w.jobs),
	)
}

// insertReferences keeps one of those that now compare equal. Their payments all stay.
func insertReferences(q *gorm.DB, references []payment.Reference) error {
	if references == nil {
		return nil
	}
	keepFirst := clause.OnConflict{Columns: []clause.Column{{Name: "reference_key"}}, DoUpdates: clause.AssignmentColumns([]string{"reference_key"})}
	return q.Clauses(keepFirst).Create(&references).Error
}
