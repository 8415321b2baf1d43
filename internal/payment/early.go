package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"orderd/internal/cases"
	"orderd/internal/db"
	"orderd/internal/ident"
	"orderd/internal/job"
	"orderd/internal/order"
	"orderd/internal/render"
)

// Things arrive before what they belong to: a payment before its order, a refund or a dispute
// before its payment. Whichever comes second looks for the first. But two transactions can each
// miss the other's uncommitted row, so it is the sweeps that guarantee that they meet.

const (
	sweepRowsMax = 256
	// tooEarly is the outcome of a notice that cannot be entered yet. Callers of Record never see it.
	tooEarly Outcome = "too early"

	reviewRowsMax       = 2000
	earlyNoticePatience = time.Hour
	foreignNoticeTTL    = 30 * 24 * time.Hour
)

var paymentsByOrder = &db.Lookup[Payment]{
	Column: "order_no", Rank: db.RankPayment, Value: func(p Payment) string { return p.OrderNo },
}

// ApplyWaiting gives an order the payments that arrived before it, while their cases are open
// and nothing of them has been given back.
func (s *Service) ApplyWaiting(tx *db.Tx, orderNo string) error {
	all, err := paymentsByOrder.All(tx, orderNo)
	if err != nil {
		return err
	}
	for _, p := range all {
		o, err := order.Lock(tx, orderNo)
		if err != nil {
			return err
		}
		if p, _, err = payments.Get(tx, p.key()); err != nil {
			return err
		}
		if p.Disposition != UnknownOrder || p.Refundable() < p.Amount {
			continue
		}
		wasOpen, err := cases.Clear(tx, cases.No(cases.Kind(UnknownOrder), p.Gateway, p.PayNo), "The order was created.")
		if err != nil {
			return err
		}
		if !wasOpen {
			continue
		}
		if p, err = payments.Update(tx, p.key(), func(p *Payment) { p.Disposition = dispositionOf(*p, o) }); err != nil {
			return err
		}
		if err := s.dispose(tx, p, o, nil); err != nil {
			return err
		}
	}
	return nil
}

// SweepWaitingPayments runs ApplyWaiting for every order that has missed a payment.
func (s *Service) SweepWaitingPayments(ctx context.Context) error {
	var orderNos []string
	err := s.DB.Read(ctx).Raw(`SELECT DISTINCT c.order_no FROM cases c
		JOIN orders o ON o.order_no = c.order_no
		JOIN payment_record p ON p.gateway = c.gateway AND p.pay_no = c.pay_no
		WHERE c.kind = ? AND c.status = 'open' AND p.amount_reserved + p.amount_external + p.amount_disputed = 0
		LIMIT ?`, UnknownOrder, sweepRowsMax).Scan(&orderNos).Error
	if err != nil {
		return err
	}
	return job.Sweep(ctx, orderNos, sweepRowsMax, func(ctx context.Context, orderNo string) error {
		return s.DB.Tx(ctx, func(tx *db.Tx) error { return s.ApplyWaiting(tx, orderNo) })
	})
}

type earlyNotice struct {
	db.Serial
	NoticeID  string
	Gateway   string
	PayNo     string
	OrderNo   string
	Notice    Notice `gorm:"serializer:json"`
	CreatedAt time.Time
}

var (
	earlyNotices = &db.Table[earlyNotice]{
		Index: "uk_notice_id", Columns: []string{"notice_id"}, Rank: db.RankRefund,
		Key: func(e earlyNotice) db.Key { return db.Key{e.NoticeID} },
	}
	earlyNoticesByPayNo = &db.Lookup[earlyNotice]{
		Column: "pay_no", Rank: db.RankPayment, Value: func(e earlyNotice) string { return e.PayNo },
	}
)

func keepEarly(tx *db.Tx, n Notice) (Outcome, error) {
	timeless := n
	timeless.OccurredAt = time.Time{}
	e := earlyNotice{NoticeID: ident.Derive("", string(render.JSON(timeless))), Gateway: n.Gateway, PayNo: n.PayNo, OrderNo: n.OrderNo, Notice: n, CreatedAt: tx.Now}
	if _, found, err := earlyNotices.Get(tx, db.Key{e.NoticeID}); err != nil || found {
		return Repeat, err
	}
	return Fresh, earlyNotices.Insert(tx, e)
}

func earlyNoticesOf(tx *db.Tx, p Payment) ([]earlyNotice, error) {
	all, err := earlyNoticesByPayNo.All(tx, p.PayNo)
	return slices.DeleteFunc(slices.Clone(all), func(e earlyNotice) bool { return e.Gateway != p.Gateway }), err
}

func (s *Service) applyEarly(tx *db.Tx, p Payment, early []earlyNotice) error {
	for _, e := range early {
		p, _, err := payments.Get(tx, p.key())
		if err != nil {
			return err
		}
		if outcome, err := s.applyAftermath(tx, p, e.Notice); err != nil {
			return err
		} else if outcome == tooEarly {
			continue
		}
		if err := earlyNotices.Delete(tx, db.Key{e.NoticeID}); err != nil {
			return err
		}
		if _, err := cases.Clear(tx, cases.No(CaseUnknownPayment, p.Gateway, p.PayNo), "The payment was recorded."); err != nil {
			return err
		}
	}
	return nil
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
			p, _, err := lockPayment(tx, e.Gateway, e.PayNo)
			if err != nil {
				return err
			}
			early, err := earlyNoticesOf(tx, p)
			if err != nil {
				return err
			}
			return s.applyEarly(tx, p, early)
		})
	})
}

// ReviewEarlyNotices opens a case for a notice whose payment has not come within an hour. On a
// shared account one that names nothing of ours is another system's, and is dropped after a month.
func (s *Service) ReviewEarlyNotices(ctx context.Context) error {
	shared := []string{""} // never empty, since NOT IN () matches nothing
	for name, gateway := range s.Gateways {
		if gateway.Traits().Shared {
			shared = append(shared, name)
		}
	}
	const (
		foreign  = "gateway IN ? AND order_no = ''"
		sameOne  = "x.gateway = early_notices.gateway AND x.pay_no = early_notices.pay_no"
		stranded = "created_at < ? AND NOT EXISTS (SELECT 1 FROM payment_record x WHERE " + sameOne + ")"
	)
	var stale, overdue []earlyNotice
	err := cmp.Or(
		s.DB.Read(ctx).Where(foreign, shared).Where(stranded, s.DB.Now().Add(-foreignNoticeTTL)).Limit(reviewRowsMax).Find(&stale).Error,
		s.DB.Read(ctx).Where("NOT ("+foreign+")", shared).Where(stranded, s.DB.Now().Add(-earlyNoticePatience)).
			Where("NOT EXISTS (SELECT 1 FROM cases x WHERE x.kind = ? AND "+sameOne+")", CaseUnknownPayment).Limit(reviewRowsMax).Find(&overdue).Error)
	if err != nil {
		return err
	}
	drop := func(ctx context.Context, e earlyNotice) error {
		return s.DB.Batch(ctx, func(tx *db.Tx) error { return earlyNotices.Delete(tx, db.Key{e.NoticeID}) })
	}
	report := func(ctx context.Context, e earlyNotice) error {
		p := Payment{Gateway: e.Gateway, PayNo: e.PayNo, OrderNo: e.OrderNo}
		detail := fmt.Sprintf("The gateway reported %s for a payment that it has never reported.", e.Notice.Type)
		return s.DB.Batch(ctx, func(tx *db.Tx) error { return cases.Open(tx, p.about(CaseUnknownPayment, detail), e.Gateway, e.PayNo) })
	}
	return cmp.Or(job.Sweep(ctx, stale, reviewRowsMax+1, drop), job.Sweep(ctx, overdue, reviewRowsMax+1, report))
}
