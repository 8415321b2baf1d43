package erasure

import (
	"context"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/order"
)

// Old erases the orders that have ended, and have not changed for a time. Every change has an event, so it
// follows the feed at that distance, and never has to search the orders.
func (s *Service) Old(after time.Duration) event.Follower {
	handle := func(ctx context.Context, b event.Batch) error {
		return s.eraseOld(ctx, b.Events, s.DB.Now().Add(-after))
	}
	return event.Follower{Name: "erasure", EventsMax: 250, Every: time.Second, Lag: after, Handle: handle}
}

func (s *Service) eraseOld(ctx context.Context, events []event.Entry, cutoff time.Time) error {
	var orderNos []string
	for _, e := range events {
		orderNos = append(orderNos, e.OrderNo)
	}
	due := func(o order.Order) bool { return o.Ended() && !o.IsErased() && o.UpdatedAt.Before(cutoff) }

	// Most events are of orders that have changed since, which a plain read rules out.
	var orders []order.Order
	err := s.DB.Read(ctx).Select("order_no", "status", "erased_at", "updated_at").Where("order_no IN ?", orderNos).Find(&orders).Error
	if err != nil {
		return err
	}
	var dueNos []string
	for _, o := range orders {
		if due(o) {
			dueNos = append(dueNos, o.OrderNo)
		}
	}
	for batch := range slices.Chunk(dueNos, ordersPerBatch) {
		if err := s.eraseAndEvict(ctx, pass{orderNos: batch, actor: event.System, due: due}); err != nil {
			return err
		}
	}
	return nil
}
