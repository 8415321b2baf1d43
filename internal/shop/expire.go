package shop

import (
	"context"
	"errors"
	"time"

	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

const (
	expireRowsMax = 500
	// unaskedWaitMax replaces the grace period while a backlog or a restart has kept the gateway from being asked.
	unaskedWaitMax = 15 * time.Minute

	// waitsForNoGateway leaves out the orders that have an attempt which is being closed just now.
	waitsForNoGateway = `NOT EXISTS (
		SELECT 1 FROM attempts a LEFT JOIN jobs j ON j.queue IN ('attempts', 'holds') AND j.subject = a.attempt_no
		WHERE a.order_no = orders.order_no AND a.status = 'pending'
		AND (a.closing_at > ? OR a.closing_at > ? AND (j.tries = 0 OR j.tries <= 2 AND j.claim <> '')))`
)

// ExpireDue cancels the unpaid orders whose time is up.
func (s *Shop) ExpireDue(ctx context.Context) error {
	var due []string
	q := s.DB.Read(ctx)
	now := s.DB.Now()
	err := q.Table(db.UsingIndex(q, "orders", "ix_orders_expiry")).
		Where("status = ? AND expires_at <= ?", order.Init, now).
		Where(waitsForNoGateway, now.Add(-s.ExpiryGrace), now.Add(-unaskedWaitMax)).
		Order("expires_at").Limit(expireRowsMax).Pluck("order_no", &due).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, due, expireRowsMax, s.expire)
}

// expire has an order's attempts closed first, since one may turn out paid. A later round cancels the
// order, when the gateways have answered or the grace period is over.
func (s *Shop) expire(ctx context.Context, orderNo string) error {
	o, err := order.Get(ctx, s.DB, orderNo)
	if err != nil {
		return err
	}
	if o.Status != order.Init {
		return nil
	}
	mayBePaid, err := s.Payments.MayStillBePaid(ctx, orderNo, s.ExpiryGrace)
	if err != nil {
		return err
	}
	if mayBePaid {
		return s.DB.Commit(ctx, db.Write{payment.ClosePendingAttempts(orderNo)})
	}

	_, write, err := s.Orders.Cancel(o, order.Expired, event.System, s.DB.Now())
	if err != nil {
		return err
	}
	// The write must not wait for a locked order while it holds the products that it returns stock to.
	needsOrder := db.Needs(db.HotRow{Table: "orders", Column: "order_no", Key: orderNo})
	err = s.DB.Commit(ctx, append(write, payment.CloseAttempts(orderNo), needsOrder))
	if errors.Is(err, order.ErrStale) {
		return nil // If it is still unpaid, the next round finds it again.
	}
	return err
}
