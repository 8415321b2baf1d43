package shop

import (
	"context"
	"net/http"
	"time"

	"orderd/internal/erasure"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/valid"
)

// ErasureTimeout allows for a customer with many thousands of orders.
const ErasureTimeout = 10 * time.Minute

// Erasure is what erases the shop's orders.
func (s *Shop) Erasure() *erasure.Service {
	return &erasure.Service{DB: s.DB, Keys: s.Keys, Auth: s.Auth, Store: s.Store, Decide: s.decideErasure}
}

func (s *Shop) decideErasure(o order.Order, actor string) (_ *order.Change, _ []event.Event, someLeft bool) {
	c := o.Change(actor, s.DB.Now(), s.Policy)
	someLeft = c.Erase(s.CheckoutURL(o))
	return c, s.renderEvents(c), someLeft
}

// EraseCustomer removes a customer's personal data from the orders that they have now.
func (s *Shop) EraseCustomer(ctx context.Context, r Request, customerID string) (Answer, error) {
	if err := valid.CustomerID(customerID); err != nil {
		return Answer{}, err
	}
	return s.doOutside(ctx, r, func() (Answer, error) {
		erased, repeat, err := s.Erasure().EraseCustomer(ctx, customerID, r.By.Actor)
		return replyWith(http.StatusOK, erased, "").repeatIf(repeat).Answer, err
	})
}
