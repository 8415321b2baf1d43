package payment

import (
	"context"
	"slices"

	"orderd/internal/cases"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

// A payment can arrive before its order, if the shop numbers its own orders. Whichever comes second
// looks for the first. But two transactions can each miss the other's uncommitted row, so it is the
// sweep that guarantees that they meet.

const sweepRowsMax = 256

// HasWaiting reports whether a payment has arrived for an order that did not exist.
func (s *Service) HasWaiting(ctx context.Context, orderNo string) (bool, error) {
	arrived, err := db.ReadShared(ctx, s.DB, "order_no", func(p Payment) string { return p.OrderNo }, orderNo)
	waits := func(p Payment) bool { return p.Disposition == UnknownOrder }
	return slices.ContainsFunc(arrived, waits), err
}

// ApplyWaiting gives an order the payments that arrived before it, oldest first.
func (s *Service) ApplyWaiting(tx *db.Tx, orderNo string) error {
	var arrived []Payment
	if err := tx.Where("order_no = ?", orderNo).Order("created_at, id").Find(&arrived).Error; err != nil {
		return err
	}
	for _, p := range arrived {
		if err := s.applyWaiting(tx, p); err != nil {
			return err
		}
	}
	return nil
}

// applyWaiting leaves a payment alone once a person has closed its case, or some of it has gone back.
func (s *Service) applyWaiting(tx *db.Tx, p Payment) error {
	p, _, err := lockPayment(tx, p.Gateway, p.PayNo)
	if err != nil {
		return err
	}
	if p.Disposition != UnknownOrder || p.Refundable() < p.Amount {
		return nil
	}
	wasOpen, err := cases.Clear(tx, cases.No(cases.Kind(UnknownOrder), p.Gateway, p.PayNo), "The order was created.")
	if err != nil {
		return err
	}
	if !wasOpen {
		return nil
	}

	o, err := order.Read(tx.DB, p.OrderNo)
	if err != nil {
		return err
	}
	p.Disposition = dispositionOf(p, o, Attempt{})
	if err := tx.Select("disposition").Updates(&p).Error; err != nil {
		return err
	}
	if p.Disposition != Applied {
		return s.handleUnapplied(tx, p, o)
	}
	write, err := s.payOrder(p, o, Attempt{}, gatewayActor(p.Gateway), tx.Now)
	if err != nil {
		return err
	}
	return tx.Apply(write)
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
