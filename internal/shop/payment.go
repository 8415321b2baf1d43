package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// StartAttempt returns the order's live attempt of that gateway and method, and makes one if there is none.
func (s *Shop) StartAttempt(ctx context.Context, r Request, orderNo string, wanted api.NewAttempt) (Answer, error) {
	if _, err := s.GetOrder(ctx, r.By, orderNo); err != nil {
		return Answer{}, err
	}
	return s.onceOutside(ctx, r, func() (Answer, error) {
		a, created, err := s.Payments.StartAttempt(ctx, orderNo, wanted, r.By.Role == auth.Customer)
		if err != nil {
			return Answer{}, err
		}
		effect := "attempt:" + a.AttemptNo
		if !created {
			return asRepeat(newAnswer(http.StatusOK, a.View(), effect), errs.LayerState), nil
		}
		return newAnswer(http.StatusCreated, a.View(), effect), nil
	})
}

// SyncOrder asks the gateways about an order's unpaid attempts now.
func (s *Shop) SyncOrder(ctx context.Context, r Request, orderNo string) (Answer, error) {
	if _, err := s.GetOrder(ctx, r.By, orderNo); err != nil {
		return Answer{}, err
	}
	return s.onceOutside(ctx, r, func() (Answer, error) {
		o, err := s.Payments.Sync(ctx, orderNo)
		return s.orderAnswer(http.StatusOK, o), err
	})
}

// TakeCallback enters what a gateway reports. It needs no key, since the gateway's own numbers are its keys.
func (s *Shop) TakeCallback(ctx context.Context, gateway payment.Gateway, header http.Header, body []byte) (payment.Outcome, error) {
	return s.Payments.TakeCallback(ctx, gateway, header, body)
}

// RefundOrder refunds the payment that paid an order. The request must have a key or a token.
func (s *Shop) RefundOrder(ctx context.Context, r Request, orderNo string, wanted api.NewRefund) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		refund, created, err := s.Payments.RefundOrder(tx, orderNo, wanted, r.key().Name, r.By.Actor)
		return refundAnswer(refund, created), err
	})
}

// RefundPayment refunds a payment that paid no order. The request must have a key or a token.
func (s *Shop) RefundPayment(ctx context.Context, r Request, gateway, payNo string, wanted api.NewPaymentRefund) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		refund, created, err := s.Payments.RefundUnapplied(tx, gateway, payNo, wanted, r.key().Name, r.By.Actor)
		return refundAnswer(refund, created), err
	})
}

// refundAnswer is a 201 also for a refund that its key made before, as the first answer was. The key's
// record has then been purged, and it is the refund's unique number that knows the repeat.
func refundAnswer(refund payment.Refund, created bool) Answer {
	answer := newAnswer(http.StatusCreated, refund.View(), "refund:"+refund.RefundNo)
	if !created {
		return asRepeat(answer, errs.LayerUniqueIndex)
	}
	return answer
}
