package order

import (
	"context"
	"time"

	"orderd/internal/db"
)

// Get reads an order.
func Get(ctx context.Context, d *db.DB, orderNo string) (Order, error) {
	return db.One[Order](d.Read(ctx), "order", "order_no", orderNo)
}

// Filter narrows a list by the fields that are set. The range includes From and excludes To.
type Filter struct {
	CustomerID string
	Status     Status
	From, To   time.Time
}

// List returns a page of orders, newest first. Each filter has an index that is already in that order.
func List(ctx context.Context, d *db.DB, f Filter, page db.Page) (db.List[Order], error) {
	limit, before, err := page.Bounds()
	if err != nil {
		return db.List[Order]{}, err
	}
	index := "ix_orders_created"
	if f.CustomerID != "" {
		index = "ix_orders_customer"
	} else if f.Status != "" {
		index = "ix_orders_status"
	}
	q := d.Read(ctx)
	q = q.Table(db.UsingIndex(q, "orders", index)).Where(&Order{CustomerID: f.CustomerID, Status: f.Status})
	if !f.From.IsZero() {
		q = q.Where("created_at >= ?", db.Stamp(f.From))
	}
	if !f.To.IsZero() {
		q = q.Where("created_at < ?", db.Stamp(f.To))
	}
	if before > 0 {
		var last Order
		if err := d.Read(ctx).Select("id, created_at").Where("id = ?", before).Find(&last).Error; err != nil || last.ID == 0 {
			return db.List[Order]{}, err
		}
		at := db.Stamp(last.CreatedAt)
		q = q.Where("created_at <= ? AND (created_at < ? OR id < ?)", at, at, before)
	}
	return db.Cut[Order](q.Order("created_at DESC, id DESC"), limit)
}
