package shop

import (
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/store"
)

const (
	expireRowsMax = 500
	// unaskedWaitMax replaces the grace period while a backlog or a restart has kept the gateway from being asked.
	unaskedWaitMax = 15 * time.Minute

	// waitsForNoGateway leaves out the orders that have an attempt which is being closed just now.
	waitsForNoGateway = `NOT EXISTS (
		SELECT 1 FROM attempts a LEFT JOIN jobs j ON j.queue = 'attempts' AND j.subject = a.attempt_no
		WHERE a.order_no = orders.order_no AND a.status = 'pending'
		AND (a.closing_at > ? OR a.closing_at > ? AND (j.tries = 0 OR j.tries <= 2 AND j.claim <> '')))`
)

// ExpireDue cancels the unpaid orders whose time is up.
func (s *Shop) ExpireDue(ctx context.Context) error {
	var due []string
	q := s.DB.Read(ctx)
	now := s.DB.Now()
	err := q.Table(db.UsingIndex(q, "orders", "ix_orders_expiry")).
		Where(order.OverdueAt, now).
		Where(waitsForNoGateway, now.Add(-s.Policy.ExpiryGrace), now.Add(-unaskedWaitMax)).
		Order("expires_at").Limit(expireRowsMax).Pluck("order_no", &due).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, due, expireRowsMax, func(ctx context.Context, orderNo string) error {
		return s.update(ctx, event.System, store.Order(orderNo), (*order.Change).Expire)
	})
}

// recount ends an order that an upgrade found with nothing left to ship.
func (s *Shop) recount(ctx context.Context, j job.Job) error {
	return s.update(ctx, event.System, store.Order(j.Subject), func(c *order.Change) error {
		c.Recount()
		return nil
	})
}
