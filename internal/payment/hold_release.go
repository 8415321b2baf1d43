package payment

// Money that was held and never captured is not refunded, for it never moved. But an older version of
// Stripe's API reports its release as a refund, in an event that looks like a refund made in the dashboard.

import (
	"context"
	"errors"

	"orderd/internal/platform/db"
)

// isRelease asks the gateway about a refund that orderd did not make, if its payment began as a hold.
// It marks the notice of one that is confirmed.
func (s *Service) isRelease(ctx context.Context, n *Notice) (bool, error) {
	if n.RefundNo != "" {
		return false, nil
	}
	p, captured, err := db.Find[Payment](s.DB.Read(ctx).Where("gateway = ? AND pay_no = ?", n.Gateway, n.PayNo))
	if err != nil {
		return false, err
	}
	// The hold, its capture and this notice may come in any order, and any of them leads to the attempt.
	a, held, err := db.Find[Attempt](s.DB.Read(ctx).
		Where("gateway = ? AND hold", n.Gateway).
		Where("hold_no = ? OR attempt_no IN ?", n.PayNo, []string{p.AttemptNo, n.AttemptNo}))
	if err != nil {
		return false, err
	}
	if !held {
		return false, nil
	}
	if captured && n.Amount != a.Amount-p.Amount {
		return false, nil // Only the rest of the hold can have been released.
	}

	leave, err := s.Admit(n.Gateway)
	if err != nil {
		return false, err
	}
	defer leave()
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err = s.Gateways[n.Gateway].QueryRefund(call, RefundRequest{
		GatewayRefundNo: n.GatewayRefundNo,
		PayNo:           n.PayNo,
		Amount:          n.Amount,
		Currency:        n.Currency,
		MayBeRelease:    true,
	})
	if errors.Is(err, ErrNoSuchRefund) {
		return true, nil
	}
	if err != nil {
		return false, gatewayError(n.Gateway, err)
	}
	n.TrueRefund = true
	return false, nil
}

// mayBeRest catches a notice that came before orderd knew of its hold, and so was never checked. If it is
// for just what was not captured, it is dropped. Should it be a true refund, the settlement finds it.
func (s *Service) mayBeRest(tx *db.Tx, p Payment, n Notice) (bool, error) {
	gateway, configured := s.Gateways[p.Gateway]
	if !configured || !gateway.Traits().ReleasesAsRefunds || n.RefundNo != "" || n.TrueRefund {
		return false, nil
	}
	a, _, err := db.Find[Attempt](tx.Where("attempt_no = ?", p.AttemptNo))
	return a.Hold && n.Amount == a.Amount-p.Amount, err
}
