package erasure

import (
	"context"
	"slices"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/render"
)

// EraseCustomer removes a customer's personal data from the orders that they have now, and reports whether
// that had been done before. If it is cut off, each order is either whole or erased, and asking again
// finishes the rest.
func (s *Service) EraseCustomer(ctx context.Context, customerID, actor string) (erasure api.Erasure, repeat bool, err error) {
	orderNos, err := s.erasableOrders(ctx, customerID)
	if err != nil {
		return erasure, false, err
	}
	if err := s.Auth.RevokeCustomerTokens(ctx, customerID); err != nil {
		return erasure, false, err
	}
	erasure = api.Erasure{CustomerID: customerID, Orders: int64(len(orderNos))}
	announce := func(tx *db.Tx, changed bool) error {
		announced, err := announceErasure(tx, erasure, changed, actor)
		repeat = !announced
		return err
	}

	batches := slices.Collect(slices.Chunk(orderNos, ordersPerBatch))
	for i, batch := range batches {
		p := pass{orderNos: batch, actor: actor, due: needsErasing}
		if i == len(batches)-1 {
			p.last = announce // The event commits with the last order, so there is one however many ask at once.
		}
		if err := s.eraseAndEvict(ctx, p); err != nil {
			return erasure, false, err
		}
	}
	return erasure, repeat, nil
}

// needsErasing allows for an order that an earlier release let be edited after its erasure.
func needsErasing(o order.Order) bool { return !o.IsErased() || o.HasPersonalData() }

// announceErasure writes customer.erased, unless the request is a repeat that changed nothing. The orders
// cannot tell a repeat, since they may have been erased by age, so each request leaves a row.
func announceErasure(tx *db.Tx, erasure api.Erasure, changed bool, actor string) (announced bool, err error) {
	err = tx.Exec("INSERT INTO customer_erasures (customer_id, orders) VALUES (?, ?)", erasure.CustomerID, erasure.Orders).Error
	repeat := db.IsDuplicate(err)
	if err != nil && !repeat {
		return false, err
	}
	if repeat && !changed {
		return false, nil
	}
	return true, event.Add(tx, event.Event{Type: event.CustomerErased, Actor: actor, Data: render.JSON(erasure)})
}

// erasableOrders lists a customer's orders, with those that are erased already first, or refuses if any
// still needs its data. An order that has become erasable stays so, which is why this takes no lock.
func (s *Service) erasableOrders(ctx context.Context, customerID string) (orderNos []string, err error) {
	var orders []order.Order
	err = order.Filter{CustomerID: customerID}.Select(s.DB.Read(ctx)).
		Select("order_no", "status", "paid_at").
		Order("erased_at IS NULL, id").
		Find(&orders).Error
	if err != nil {
		return nil, err
	}
	for _, o := range orders {
		if !o.Erasable() {
			refusal := errs.New(errs.InvalidTransition, "order %s is %s, and still to be paid or shipped; finish, cancel or refund it first", o.OrderNo, o.Status)
			return nil, refusal.By(errs.LayerState)
		}
		orderNos = append(orderNos, o.OrderNo)
	}
	return orderNos, nil
}
