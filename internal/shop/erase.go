package shop

// An order is erased in one transaction, together with the copies of its data. That transaction cannot
// reach Redis, nor an answer that a request still running is about to store. So it leaves a job, which
// goes over the copies again until every such request has ended.

import (
	"context"
	"net/http"
	"slices"
	"time"

	"orderd/api"
	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/order/search"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/render"
	"orderd/internal/platform/valid"
)

const (
	// ErasureTimeout allows for a customer with many thousands of orders.
	ErasureTimeout = 10 * time.Minute

	// The search index is locked while a batch is erased, so batches are small.
	ordersPerErasure = 25
	erasureQueue     = "erasures"
	// requestLifeMax is longer than any request about an order can run.
	requestLifeMax = time.Minute
)

// EraseCustomer removes a customer's personal data from the orders that they have now. If it is cut off,
// each order is either whole or erased, and asking again finishes the rest.
func (s *Shop) EraseCustomer(ctx context.Context, r Request, customerID string) (Answer, error) {
	if err := valid.CustomerID(customerID); err != nil {
		return Answer{}, err
	}
	return s.onceOutside(ctx, r, func() (Answer, error) {
		orderNos, err := s.erasableOrders(ctx, customerID)
		if err != nil {
			return Answer{}, err
		}
		if err := s.Auth.RevokeCustomerTokens(ctx, customerID); err != nil {
			return Answer{}, err
		}
		erasure := api.Erasure{CustomerID: customerID, Orders: int64(len(orderNos))}
		answer := newAnswer(http.StatusOK, erasure, "")

		var announced bool
		batches := slices.Collect(slices.Chunk(orderNos, ordersPerErasure))
		for i, batch := range batches {
			err := s.eraseAndEvict(ctx, func(tx *db.Tx) ([]idempotent.Key, error) {
				keys, changed, err := s.eraseOnRequest(tx, batch, r.By.Actor)
				if err != nil {
					return nil, err
				}
				if i < len(batches)-1 {
					return keys, nil
				}
				// The event commits with the last order, so there is one however many ask at once.
				announced, err = announceErasure(tx, erasure, changed, r.By.Actor)
				return keys, err
			})
			if err != nil {
				return Answer{}, err
			}
		}
		if len(orderNos) > 0 && !announced {
			return asRepeat(answer, errs.LayerState), nil
		}
		return answer, nil
	})
}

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
func (s *Shop) erasableOrders(ctx context.Context, customerID string) (orderNos []string, err error) {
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

func (s *Shop) eraseOnRequest(tx *db.Tx, orderNos []string, actor string) (keys []idempotent.Key, changed bool, err error) {
	orders, err := order.LockAll(tx, orderNos)
	if err != nil {
		return nil, false, err
	}
	if keys, err = s.erase(tx, orders, actor); err != nil {
		return nil, false, err
	}
	for _, o := range orders {
		if err := job.Wake(tx, erasureQueue, erasureQueue, o.OrderNo); err != nil {
			return nil, false, err
		}
	}
	return keys, slices.ContainsFunc(orders, needsErasing), nil
}

// needsErasing allows for an earlier release, which lets an erased order be edited.
func needsErasing(o order.Order) bool { return !o.IsErased() || o.HasPersonalData() }

// erase erases locked orders and the copies of their data. It returns the keys of their stored answers.
func (s *Shop) erase(tx *db.Tx, orders []order.Order, actor string) ([]idempotent.Key, error) {
	var ids []int64
	for _, o := range orders {
		ids = append(ids, o.ID)
		if !needsErasing(o) {
			continue
		}
		_, write := s.Orders.Erase(o, actor, tx.Now)
		if err := tx.Apply(write); err != nil {
			return nil, err
		}
	}
	keys, _, err := s.eraseCopies(tx, orders)
	if err != nil {
		return nil, err
	}
	return keys, search.Reindex(tx, ids)
}

// eraseAndEvict commits an erasure, and then takes the answers that it names out of the cache.
func (s *Shop) eraseAndEvict(ctx context.Context, erase func(*db.Tx) ([]idempotent.Key, error)) error {
	var keys []idempotent.Key
	err := s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		keys, err = erase(tx)
		return err
	})
	if err != nil {
		return err
	}
	_ = s.Keys.Evict(ctx, keys) // If Redis is down, the orders' jobs do this when it is back.
	return nil
}

// ErasureQueue is the work that follows the erasure of an order.
func (s *Shop) ErasureQueue() job.Queue {
	return job.Queue{Name: erasureQueue, Lanes: []string{erasureQueue}, Work: s.finishErasure}
}

func (s *Shop) finishErasure(ctx context.Context, j job.Job) error {
	requestsEnded := s.DB.Now().Sub(j.CreatedAt) >= requestLifeMax
	var keys []idempotent.Key
	var someLeft bool
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		o, err := order.Lock(tx, j.Subject)
		if err != nil {
			return err
		}
		keys, someLeft, err = s.eraseCopies(tx, []order.Order{o})
		return err
	})
	if err != nil {
		return err
	}
	if err := s.Keys.Evict(ctx, keys); err != nil {
		return err
	}
	if someLeft || !requestsEnded {
		return job.ErrNotYet
	}
	return nil
}
