package shop

import (
	"context"
	"net/http"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// RecordPayment pays an order with money that came by no gateway, such as cash or a bank transfer.
func (s *Shop) RecordPayment(ctx context.Context, r Request, orderNo string, received api.NewPayment) (Answer, error) {
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		p, err := s.Payments.RecordOffline(tx, orderNo, received, r.By.Actor)
		return newAnswer(http.StatusCreated, p.View(), "order:"+orderNo), err
	})
}

// CancelAndRestock is CancelOrder for a refused parcel whose goods are back. The order may have been
// cancelled already, while the parcel was still on its way.
func (s *Shop) CancelAndRestock(ctx context.Context, r Request, orderNo string) (Answer, error) {
	if r.By.Role == auth.Customer {
		return Answer{}, errs.New(errs.Forbidden, "a customer token may not set restock")
	}
	return s.once(ctx, r, func(tx *db.Tx) (Answer, error) {
		// The order is locked, because goods that return after its cancel do not change its version.
		o, err := order.Lock(tx, orderNo)
		if err != nil {
			return Answer{}, err
		}
		// The goods come before the credit that the cancel returns, since a create locks them in that order.
		returned, err := order.RestockParcel(tx, o)
		if err != nil {
			return Answer{}, err
		}
		answer, err := s.cancel(tx, o, r.By)
		if err != nil {
			return Answer{}, err
		}
		if returned && o.Status == order.Cancelled {
			return s.orderAnswer(http.StatusOK, o), nil // The cancel was a repeat, but the request was not.
		}
		return answer, nil
	})
}
