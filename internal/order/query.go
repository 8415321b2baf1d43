package order

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

// Get reads an order's own row. To decide anything from it, load it whole with package store.
func Get(ctx context.Context, d *db.DB, orderNo string) (Order, error) {
	return db.One[Order](d.Read(ctx), "order", "order_no", orderNo)
}

// ListNotes returns a page of an order's notes.
func ListNotes(ctx context.Context, d *db.DB, orderNo string, page db.Page) (db.List[Note], error) {
	if _, err := Get(ctx, d, orderNo); err != nil {
		return db.List[Note]{}, err
	}
	return db.Newest[Note](d.Read(ctx).Where("order_no = ?", orderNo), page)
}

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
