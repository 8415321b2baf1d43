package shop

import (
	"cmp"
	"context"
	"time"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/event"
	"orderd/internal/job"
	"orderd/internal/order"
	"orderd/internal/payment"
)

const (
	expireRowsMax = 500
	// unaskedWaitMax replaces the grace period while a backlog or a restart has kept the gateway from being asked.
	unaskedWaitMax = 15 * time.Minute
)

// once locks an order and moves it, unless that move was made before.
func once(tx *db.Tx, orderNo string, action order.Action, by auth.Caller, move func(order.Order) (order.Order, error)) (order.Order, bool, error) {
	o, err := order.Lock(tx, orderNo)
	if err := cmp.Or(err, Visible(o, by)); err != nil || order.Made(o.Status, action) {
		return o, false, err
	}
	if _, err := order.Next(o.Status, action); err != nil {
		return o, false, err
	}
	o, err = move(o)
	return o, true, err
}

// Cancel ends an unpaid order, and has its attempts closed.
func (s *Shop) Cancel(tx *db.Tx, orderNo string, by auth.Caller) (order.Order, bool, error) {
	reason := order.ByShop
	if by.Role == auth.Customer {
		reason = order.ByCustomer
	}
	return once(tx, orderNo, order.ActionCancel, by, func(o order.Order) (order.Order, error) {
		if _, err := payment.CloseAttempts(tx, orderNo); err != nil {
			return o, err
		}
		return s.Orders.Cancel(tx, o, reason, by.Actor)
	})
}

// Ship sends a paid order. A repeat may leave the tracking out, but not name another.
func (s *Shop) Ship(tx *db.Tx, orderNo string, with api.Shipment, by auth.Caller) (order.Order, bool, error) {
	o, moved, err := once(tx, orderNo, order.ActionShip, by, func(o order.Order) (order.Order, error) {
		if err := payment.CheckShippable(tx, o); err != nil {
			return o, err
		}
		return s.Orders.Ship(tx, o, with, by.Actor)
	})
	if err == nil && (cmp.Or(with.Carrier, o.Carrier) != o.Carrier || cmp.Or(with.TrackingNo, o.TrackingNo) != o.TrackingNo) {
		err = errs.New(errs.InvalidTransition, "the order has shipped with other tracking").By(errs.LayerState)
	}
	return o, moved, err
}

// Complete marks a shipped order delivered.
func (s *Shop) Complete(tx *db.Tx, orderNo string, by auth.Caller) (order.Order, bool, error) {
	return once(tx, orderNo, order.ActionComplete, by, func(o order.Order) (order.Order, error) {
		return s.Orders.Complete(tx, o, by.Actor)
	})
}

// ExpireDue cancels the unpaid orders whose time is up. Their attempts are closed first, since
// one may turn out paid; a gateway that says nothing within the grace period is not waited for.
func (s *Shop) ExpireDue(ctx context.Context) error {
	var due []string
	q, now := s.DB.Read(ctx), s.DB.Now()
	err := q.Table(db.UsingIndex(q, "orders", "ix_orders_expiry")).Where("status = ? AND expires_at <= ?", order.Init, now).
		Where(`NOT EXISTS (SELECT 1 FROM attempts a LEFT JOIN jobs j ON j.queue = 'attempts' AND j.subject = a.attempt_no
			WHERE a.order_no = orders.order_no AND a.status = ?
			AND (a.closing_at > ? OR a.closing_at > ? AND (j.tries = 0 OR j.tries <= 2 AND j.claim <> '')))`,
			payment.AttemptPending, now.Add(-s.ExpiryGrace), now.Add(-unaskedWaitMax)).
		Order("expires_at").Limit(expireRowsMax).Pluck("order_no", &due).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, due, expireRowsMax, func(ctx context.Context, orderNo string) error {
		return s.DB.Batch(ctx, func(tx *db.Tx) error {
			o, err := order.Lock(tx, orderNo)
			if err != nil || o.Status != order.Init {
				return err
			}
			closingSince, err := payment.CloseAttempts(tx, orderNo)
			if err != nil || tx.Now.Sub(closingSince) < s.ExpiryGrace {
				return err
			}
			_, err = s.Orders.Cancel(tx, o, order.Expired, event.System)
			return err
		})
	})
}
