package shop

// A payment can arrive before its order, and a refund or a dispute before its payment. Whichever comes second
// looks for the first. But two commits can each miss the other, so it is a sweep that guarantees that they meet.

import (
	"context"
	"fmt"
	"time"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/render"
	"orderd/internal/store"
)

const (
	sweepRowsMax        = 256
	reviewRowsMax       = 2000
	earlyNoticePatience = time.Hour
	foreignNoticeTTL    = 30 * 24 * time.Hour
)

// SweepWaitingPayments gives orders the payments that they missed when they were made.
func (s *Shop) SweepWaitingPayments(ctx context.Context) error {
	var orderNos []string
	err := s.DB.Read(ctx).Raw(`SELECT DISTINCT c.order_no FROM cases c
		JOIN orders o ON o.order_no = c.order_no
		JOIN payment_record p ON p.gateway = c.gateway AND p.pay_no = c.pay_no
		WHERE c.kind = ? AND c.status = 'open' AND p.amount_reserved + p.amount_external + p.amount_disputed = 0
		LIMIT ?`, payment.UnknownOrder, sweepRowsMax).Scan(&orderNos).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, orderNos, sweepRowsMax, func(ctx context.Context, orderNo string) error {
		return s.update(ctx, event.System, store.Order(orderNo), (*order.Change).AdoptPayments)
	})
}

func (s *Shop) keepEarly(ctx context.Context, n payment.Notice) (payment.Outcome, error) {
	// A repeat may carry another time, so the time is no part of the notice's identity.
	timeless := n
	timeless.OccurredAt = time.Time{}
	outcome := payment.Fresh
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		kept := payment.EarlyNotice{NoticeID: render.Hash(timeless), Gateway: n.Gateway, PayNo: n.PayNo, OrderNo: n.OrderNo, Notice: n, CreatedAt: tx.Now}
		err := tx.Create(&kept).Error
		if db.IsDuplicate(err) {
			outcome = payment.RepeatStoppedBy(errs.LayerUniqueIndex)
			return nil
		}
		return err
	})
	return outcome, err
}

// keptNotices returns the notices that are waiting for a payment, ready to be entered.
func (s *Shop) keptNotices(ctx context.Context, gateway, payNo string) ([]payment.EarlyNotice, error) {
	kept, err := s.Store.KeptNotices(ctx, gateway, payNo)
	for i := 0; i < len(kept) && err == nil; i++ {
		err = s.checkRefundNumber(ctx, &kept[i].Notice)
	}
	return kept, err
}

// SweepEarlyNotices enters the kept notices whose payments are now on record. It pages through all of
// them, so notices that must wait longer hold up no others.
func (s *Shop) SweepEarlyNotices(ctx context.Context) error {
	for after := int64(0); ; {
		var waiting []payment.EarlyNotice
		err := s.DB.Read(ctx).Raw(`SELECT e.id, e.gateway, e.pay_no FROM early_notices e
			CROSS JOIN payment_record p ON p.gateway = e.gateway AND p.pay_no = e.pay_no
			WHERE e.id > ? ORDER BY e.id LIMIT ?`, after, sweepRowsMax).Scan(&waiting).Error
		if err != nil {
			return err
		}
		if err := job.Sweep(ctx, waiting, sweepRowsMax+1, s.enterKept); err != nil || len(waiting) < sweepRowsMax {
			return err
		}
		after = waiting[len(waiting)-1].ID
	}
}

func (s *Shop) enterKept(ctx context.Context, e payment.EarlyNotice) error {
	kept, err := s.keptNotices(ctx, e.Gateway, e.PayNo)
	if err != nil {
		return err
	}
	return s.update(ctx, payment.Actor(e.Gateway), store.OrderOfPayment(e.Gateway, e.PayNo), func(c *order.Change) error { return c.ApplyKept(kept) })
}

// ReviewEarlyNotices opens a case for a notice whose payment has not come within an hour. On a
// shared account one that names nothing of ours is another system's, and is dropped after a month.
func (s *Shop) ReviewEarlyNotices(ctx context.Context) error {
	shared := []string{""} // It is never empty, since NOT IN () would match nothing.
	for name, traits := range s.Policy.Gateways {
		if traits.Shared {
			shared = append(shared, name)
		}
	}
	const (
		foreign     = "gateway IN ? AND order_no = ''"
		samePayment = "x.gateway = early_notices.gateway AND x.pay_no = early_notices.pay_no"
		stranded    = "NOT EXISTS (SELECT 1 FROM payment_record x WHERE " + samePayment + ")"
		hasNoCase   = "NOT EXISTS (SELECT 1 FROM cases x WHERE x.kind = ? AND " + samePayment + ")"
	)

	if err := s.DB.Purge(ctx, "early_notices", "created_at", s.DB.Now().Add(-foreignNoticeTTL), foreign+" AND "+stranded, shared); err != nil {
		return err
	}

	var overdue []payment.EarlyNotice
	err := s.DB.Read(ctx).
		Where("NOT ("+foreign+")", shared).
		Where("created_at < ? AND "+stranded, s.DB.Now().Add(-earlyNoticePatience)).
		Where(hasNoCase, order.CaseUnknownPayment).
		Limit(reviewRowsMax).Find(&overdue).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, overdue, reviewRowsMax+1, s.reportUnknownPayment)
}

func (s *Shop) reportUnknownPayment(ctx context.Context, e payment.EarlyNotice) error {
	detail := fmt.Sprintf("The gateway reported %s for a payment that it has never reported.", e.Notice.Type)
	k := cases.Case{Kind: order.CaseUnknownPayment, Detail: detail, OrderNo: e.OrderNo, Gateway: e.Gateway, PayNo: e.PayNo}
	return s.DB.Tx(ctx, func(tx *db.Tx) error { return cases.Open(tx, k, e.Gateway, e.PayNo) })
}
