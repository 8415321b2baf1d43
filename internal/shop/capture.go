package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// CaptureOrder asks for all or part of an order's hold to be taken. The order is paid when the gateway confirms.
func (s *Shop) CaptureOrder(ctx context.Context, r Request, orderNo string, wanted api.NewCapture) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		// The order is locked, because a capture does not change its version, and a cancel must not slip past it.
		o, err := order.Lock(tx, orderNo)
		if err != nil {
			return Answer{}, err
		}
		repeat, err := s.Payments.RequestCapture(tx, o, wanted.Amount, r.By.Actor)
		if err != nil {
			return Answer{}, err
		}
		if repeat {
			return s.repeatAnswer(o, errs.LayerState), nil
		}
		return s.orderAnswer(http.StatusOK, o), nil
	})
}
