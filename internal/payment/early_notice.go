package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"orderd/internal/cases"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/render"
)

// A refund or a dispute can be reported before its payment. The notice is kept, and the payment looks
// for it. As with early payments, a sweep covers the race in which each misses the other.

const (
	reviewRowsMax       = 2000
	earlyNoticePatience = time.Hour
	foreignNoticeTTL    = 30 * 24 * time.Hour
)

// errTooEarly means that a notice cannot be entered yet, although its payment is on record.
var errTooEarly = errors.New("the notice must wait")

type earlyNotice struct {
	db.Serial
	NoticeID  string
	Gateway   string
	PayNo     string
	OrderNo   string
	Notice    Notice `gorm:"serializer:json"`
	CreatedAt time.Time
}

func keepEarly(tx *db.Tx, n Notice) (Outcome, error) {
	// A repeat may carry another time, so the time is no part of the notice's identity.
	timeless := n
	timeless.OccurredAt = time.Time{}
	err := tx.Create(&earlyNotice{
		NoticeID:  render.Hash(timeless),
		Gateway:   n.Gateway,
		PayNo:     n.PayNo,
		OrderNo:   n.OrderNo,
		Notice:    n,
		CreatedAt: tx.Now,
	}).Error
	if db.IsDuplicate(err) {
		return repeatStoppedBy(errs.LayerUniqueIndex), nil
	}
	return Fresh, err
}

// applyEarlyNotices enters the notices that were kept for payments which are now on record.
func (s *Service) applyEarlyNotices(tx *db.Tx, payments []Payment) error {
	payNos := make([]string, len(payments))
	for i, p := range payments {
		payNos[i] = p.PayNo
	}
	var kept []earlyNotice
	if err := tx.Where("pay_no IN ?", payNos).Order("pay_no, id").Find(&kept).Error; err != nil {
		return err
	}
	for _, e := range kept {
		if err := s.applyEarlyNotice(tx, e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) applyEarlyNotice(tx *db.Tx, e earlyNotice) error {
	p, found, err := lockPayment(tx, e.Gateway, e.PayNo)
	if !found {
		return err // Without an error, the notice is for another gateway's payment of the same number.
	}
	_, stillKept, err := db.Find[earlyNotice](tx.Where("id = ?", e.ID))
	if !stillKept {
		return err // Without an error, another transaction entered it while this one waited for the payment.
	}
	_, err = s.applyRefundOrDispute(tx, &p, e.Notice)
	if errors.Is(err, errTooEarly) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := tx.Delete(&e).Error; err != nil {
		return err
	}
	_, err = cases.Clear(tx, cases.No(CaseUnknownPayment, p.Gateway, p.PayNo), "The payment was recorded.")
	return err
}

// SweepEarlyNotices enters the kept notices whose payments are now on record. Each round goes on
// where the last one stopped, so notices that must wait longer hold up no others.
func (s *Service) SweepEarlyNotices(ctx context.Context) error {
	var waiting []earlyNotice
	err := s.DB.Read(ctx).Raw(`SELECT e.id, e.gateway, e.pay_no FROM early_notices e
		CROSS JOIN payment_record p ON p.gateway = e.gateway AND p.pay_no = e.pay_no
		WHERE e.id > ? ORDER BY e.id LIMIT ?`, s.earlySweptTo.Load(), sweepRowsMax).Scan(&waiting).Error
	if err != nil {
		return err
	}
	if len(waiting) == sweepRowsMax {
		s.earlySweptTo.Store(waiting[sweepRowsMax-1].ID)
	} else {
		s.earlySweptTo.Store(0)
	}
	return job.Sweep(ctx, waiting, sweepRowsMax+1, func(ctx context.Context, e earlyNotice) error {
		return s.DB.Tx(ctx, func(tx *db.Tx) error {
			return s.applyEarlyNotices(tx, []Payment{{Gateway: e.Gateway, PayNo: e.PayNo}})
		})
	})
}

// ReviewEarlyNotices opens a case for a notice whose payment has not come within an hour. On a
// shared account one that names nothing of ours is another system's, and is dropped after a month.
func (s *Service) ReviewEarlyNotices(ctx context.Context) error {
	shared := []string{""} // It is never empty, since NOT IN () would match nothing.
	for name, gateway := range s.Gateways {
		if gateway.Traits().Shared {
			shared = append(shared, name)
		}
	}
	const (
		foreign     = "gateway IN ? AND order_no = ''"
		samePayment = "x.gateway = early_notices.gateway AND x.pay_no = early_notices.pay_no"
		stranded    = "created_at < ? AND NOT EXISTS (SELECT 1 FROM payment_record x WHERE " + samePayment + ")"
		hasNoCase   = "NOT EXISTS (SELECT 1 FROM cases x WHERE x.kind = ? AND " + samePayment + ")"
	)

	var stale []earlyNotice
	err := s.DB.Read(ctx).
		Where(foreign, shared).
		Where(stranded, s.DB.Now().Add(-foreignNoticeTTL)).
		Limit(reviewRowsMax).Find(&stale).Error
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		if err := s.DB.Tx(ctx, func(tx *db.Tx) error { return tx.Delete(&stale).Error }); err != nil {
			return err
		}
	}

	var overdue []earlyNotice
	err = s.DB.Read(ctx).
		Where("NOT ("+foreign+")", shared).
		Where(stranded, s.DB.Now().Add(-earlyNoticePatience)).
		Where(hasNoCase, CaseUnknownPayment).
		Limit(reviewRowsMax).Find(&overdue).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, overdue, reviewRowsMax+1, s.reportUnknownPayment)
}

func (s *Service) reportUnknownPayment(ctx context.Context, e earlyNotice) error {
	p := Payment{Gateway: e.Gateway, PayNo: e.PayNo, OrderNo: e.OrderNo}
	c := p.newCase(CaseUnknownPayment, fmt.Sprintf("The gateway reported %s for a payment that it has never reported.", e.Notice.Type))
	return s.DB.Tx(ctx, func(tx *db.Tx) error { return cases.Open(tx, c, e.Gateway, e.PayNo) })
}
