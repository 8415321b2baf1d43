package shop

// Some notices lack a fact that the rules need. These functions look it up before the order is loaded.

import (
	"cmp"
	"context"
	"errors"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
)

// expiryQueryTimeout leaves a callback time to be answered.
const expiryQueryTimeout = 2 * time.Second

// withHoldExpiry asks when a new hold lapses, which Stripe's event does not say. If that fails, a later poll asks again.
func (s *Shop) withHoldExpiry(ctx context.Context, n payment.Notice, a payment.Attempt) payment.Notice {
	if !n.HoldExpiresAt.IsZero() || a.HoldNo != "" || !s.Policy.CanCall(a.Gateway) {
		return n
	}
	leave, err := s.waitOn(a.Gateway)
	if err != nil {
		return n
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, expiryQueryTimeout)
	defer cancel()
	if report, err := s.Gateways[a.Gateway].Query(ctx, s.attemptCall(a)); err == nil {
		n.HoldExpiresAt = report.HoldExpiresAt
	}
	return n
}

// checkRefundNumber notes whether a refund of some order has the number that a notice names.
func (s *Shop) checkRefundNumber(ctx context.Context, n *payment.Notice) (err error) {
	_, n.NumberTaken, err = db.Find[payment.Refund](s.DB.Read(ctx).Select("id").Where("refund_no = ?", cmp.Or(n.RefundNo, n.GatewayRefundNo)))
	return err
}

// isRelease asks the gateway about a refund that orderd did not make, if its payment began as a hold. Money
// that was held and never captured is not refunded, for it never moved. But an older version of Stripe's API
// reports its release as a refund. The notice of a true refund is marked so.
func (s *Shop) isRelease(ctx context.Context, n *payment.Notice) (bool, error) {
	if n.RefundNo != "" || !s.Policy.Gateways[n.Gateway].ReleasesAsRefunds {
		return false, nil
	}
	p, captured, err := db.Find[payment.Payment](s.DB.Read(ctx).Where("gateway = ? AND pay_no = ?", n.Gateway, n.PayNo))
	if err != nil {
		return false, err
	}
	// The hold, its capture and this notice may come in any order, and any of them leads to the attempt.
	a, held, err := db.Find[payment.Attempt](s.DB.Read(ctx).
		Where("gateway = ? AND hold", n.Gateway).
		Where("hold_no = ? OR attempt_no IN ?", n.PayNo, []string{p.AttemptNo, n.AttemptNo}))
	if !held || captured && n.Amount != a.Amount-p.Amount { // Only the rest of a hold can have been released.
		return false, err
	}

	leave, err := s.waitOn(n.Gateway)
	if err != nil {
		return false, err
	}
	defer leave()
	call, cancel := context.WithTimeout(ctx, payment.CallTimeout)
	defer cancel()
	_, err = s.Gateways[n.Gateway].QueryRefund(call, gateway.RefundRequest{
		GatewayRefundNo: n.GatewayRefundNo,
		PayNo:           n.PayNo,
		Amount:          n.Amount,
		Currency:        n.Currency,
		MayBeRelease:    true,
	})
	if errors.Is(err, gateway.ErrNoSuchRefund) {
		return true, nil
	}
	if err != nil {
		return false, gatewayError(n.Gateway, err)
	}
	n.TrueRefund = true
	return false, nil
}
