package order

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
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

// Filter narrows a list by the fields that are set. Each range includes its start and excludes its end.
type Filter struct {
	CustomerID       string
	Status           Status
	From, To         time.Time
	PaidFrom, PaidTo time.Time
}

// ByPayment reports whether the filter chooses orders by when they were paid.
func (f Filter) ByPayment() bool { return !f.PaidFrom.IsZero() || !f.PaidTo.IsZero() }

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
	if !f.PaidFrom.IsZero() {
		q = q.Where("paid_at >= ?", db.Stamp(f.PaidFrom))
	}
	if !f.PaidTo.IsZero() {
		q = q.Where("paid_at < ?", db.Stamp(f.PaidTo))
	}
	return q
}

// Select starts a query of the orders that pass the filter, by the index that suits it.
func (f Filter) Select(q *gorm.DB) *gorm.DB {
	index := "ix_orders_created"
	if f.CustomerID != "" {
		index = "ix_orders_customer"
	} else if f.ByPayment() {
		index = "ix_orders_paid"
	} else if f.Status != "" {
		index = "ix_orders_status"
	}
	return f.Where(q.Table(db.UsingIndex(q, "orders", index)))
}

// List returns a page of orders, newest first: by their payment if the filter goes by that, else by their creation.
func List(ctx context.Context, d *db.DB, f Filter, page db.Page) (db.List[Order], error) {
	limit, before, err := page.Bounds()
	if err != nil {
		return db.List[Order]{}, err
	}
	q := f.Select(d.Read(ctx))
	column := "created_at"
	if f.ByPayment() {
		column = "paid_at"
	}
	if before > 0 {
		last, found, err := db.Find[struct{ At *time.Time }](d.Read(ctx).Table("orders").Select(column+" AS at").Where("id = ?", before))
		if err != nil {
			return db.List[Order]{}, err
		}
		if !found {
			return db.List[Order]{}, nil
		}
		if last.At == nil {
			return db.List[Order]{}, errs.Invalid("the order at which the last page ended is no longer paid: start again without a cursor")
		}
		at := db.Stamp(*last.At)
		q = q.Where(column+" <= ? AND ("+column+" < ? OR id < ?)", at, at, before)
	}
	return db.Cut[Order](q.Order(column+" DESC, id DESC"), limit)
}
