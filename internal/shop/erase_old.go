package shop

import (
	"context"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

// EraseOld erases the orders that have ended, and have not changed for EraseAfter. Every change has an
// event, so it follows the feed at that distance, and never has to search the orders.
func (s *Shop) EraseOld() event.Follower {
	return event.Follower{Name: "erasure", EventsMax: 250, Every: time.Second, Lag: s.EraseAfter, Handle: s.eraseOld}
}

func (s *Shop) eraseOld(ctx context.Context, b event.Batch) error {
	cutoff := s.DB.Now().Add(-s.EraseAfter)
	var orderNos []string
	for _, e := range b.Events {
		orderNos = append(orderNos, e.OrderNo)
	}
	slices.Sort(orderNos)
	for batch := range slices.Chunk(slices.Compact(orderNos), ordersPerErasure) {
		err := s.eraseAndEvict(ctx, func(tx *db.Tx) ([]idempotent.Key, error) { return s.eraseIfOld(tx, batch, cutoff) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shop) eraseIfOld(tx *db.Tx, orderNos []string, cutoff time.Time) ([]idempotent.Key, error) {
	orders, err := order.LockAll(tx, orderNos)
	if err != nil {
		return nil, err
	}
	var due []order.Order
	var dueNos []string
	for _, o := range orders {
		if o.Ended() && !o.IsErased() && o.UpdatedAt.Before(cutoff) {
			due = append(due, o)
			dueNos = append(dueNos, o.OrderNo)
		}
	}
	if len(due) == 0 {
		return nil, nil
	}
	keys, err := s.erase(tx, due, event.System)
	if err != nil {
		return nil, err
	}
	// Nobody is waiting for these, so one late run of each job is enough.
	return keys, job.Add(tx, erasureQueue, erasureQueue, requestLifeMax, dueNos...)
}
