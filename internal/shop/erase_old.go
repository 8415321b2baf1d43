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

// eventsPerErasureRound paces the first pass over a shop's history, so that it leaves room for today's orders.
const eventsPerErasureRound = 250

// EraseOld erases the orders that have ended, and have not changed for EraseAfter. Every change has an
// event, so it follows the feed at that distance, and never has to search the orders.
func (s *Shop) EraseOld(ctx context.Context) error {
	if s.EraseAfter == 0 {
		return nil
	}
	cutoff := s.DB.Now().Add(-s.EraseAfter)
	var seen int64
	if err := s.DB.Read(ctx).Raw("SELECT last_seq FROM erasure_cursor").Scan(&seen).Error; err != nil {
		return err
	}
	orderNos, end, err := event.OrdersChangedBefore(s.DB.Read(ctx), seen, cutoff, eventsPerErasureRound)
	if err != nil {
		return err
	}
	if end == seen {
		return nil
	}
	for batch := range slices.Chunk(orderNos, ordersPerErasure) {
		err := s.eraseAndEvict(ctx, func(tx *db.Tx) ([]idempotent.Key, error) { return s.eraseIfOld(tx, batch, cutoff) })
		if err != nil {
			return err
		}
	}
	// The place moves last. After a crash, or beside another instance, the same orders are only looked at twice.
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE erasure_cursor SET last_seq = ? WHERE id = 1 AND last_seq = ?", end, seen).Error
	})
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
