package order

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

// Get reads an order outside any transaction.
func Get(ctx context.Context, d *db.DB, orderNo string) (Order, error) {
	return Read(d.Read(ctx), orderNo)
}

// Read reads an order without locking it.
func Read(q *gorm.DB, orderNo string) (Order, error) {
	return db.One[Order](q, "order", "order_no", orderNo)
}

// Find is Read for an order that need not exist.
func Find(q *gorm.DB, orderNo string) (o Order, found bool, err error) {
	return db.Find[Order](q.Where("order_no = ?", orderNo))
}

// FindShared is Find for a hot path. Readers who wait at the same moment share one query.
func FindShared(ctx context.Context, d *db.DB, orderNo string) (o Order, found bool, err error) {
	orders, err := db.ReadShared(ctx, d, "order_no", func(o Order) string { return o.OrderNo }, orderNo)
	if len(orders) == 0 {
		return o, false, err
	}
	return orders[0], true, err
}

// Lock holds an order still until the transaction ends. It is for a flow that decides from other rows
// too, such as the order's refunds, whose changes the order's version does not count.
func Lock(tx *db.Tx, orderNo string) (Order, error) { return Read(tx.ForUpdate(), orderNo) }

// Filter narrows a list by the fields that are set. The range includes From and excludes To.
type Filter struct {
	CustomerID string
	Status     Status
	From, To   time.Time
}

// Where narrows a query of orders to those that pass the filter.
func (f Filter) Where(q *gorm.DB) *gorm.DB {
	if f.CustomerID != "" {
		q = q.Where("customer_id = ?", f.CustomerID)
	}
	if f.Status != "" {
		q = q.Where("status = ?", f.Status)
	}
	if !f.From.IsZero() {
		q = q.Where("created_at >= ?", db.Stamp(f.From))
	}
	if !f.To.IsZero() {
		q = q.Where("created_at < ?", db.Stamp(f.To))
	}
	return q
}

// Select starts a query of the orders that pass the filter, by an index that has them in order of creation.
func (f Filter) Select(q *gorm.DB) *gorm.DB {
	index := "ix_orders_created"
	if f.CustomerID != "" {
		index = "ix_orders_customer"
	} else if f.Status != "" {
		index = "ix_orders_status"
	}
	return f.Where(q.Table(db.UsingIndex(q, "orders", index)))
}

// List returns a page of orders, newest first.
func List(ctx context.Context, d *db.DB, f Filter, page db.Page) (db.List[Order], error) {
	limit, before, err := page.Bounds()
	if err != nil {
		return db.List[Order]{}, err
	}
	q := f.Select(d.Read(ctx))
	if before > 0 {
		last, found, err := db.Find[Order](d.Read(ctx).Select("id, created_at").Where("id = ?", before))
		if err != nil {
			return db.List[Order]{}, err
		}
		if !found {
			return db.List[Order]{}, nil
		}
		at := db.Stamp(last.CreatedAt)
		q = q.Where("created_at <= ? AND (created_at < ? OR id < ?)", at, at, before)
	}
	return db.Cut[Order](q.Order("created_at DESC, id DESC"), limit)
}
