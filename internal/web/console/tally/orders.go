package tally

import (
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

const (
	followerName   = "tally"
	eventsPerBatch = 5000
)

// Behind reports whether the tallies lack much of the feed, as they do for a while after an upgrade.
func Behind(ctx context.Context, d *db.DB) (bool, error) {
	events, err := event.Behind(d.Read(ctx), followerName)
	return events > 10*eventsPerBatch, err
}

// Orders counts the orders that are made and paid. The sums commit with the cursor, so each counts once.
func Orders(d *db.DB) event.Follower {
	return event.Follower{
		Name:      followerName,
		Types:     event.Types{event.OrderCreated, event.OrderPaid},
		EventsMax: eventsPerBatch,
		Every:     roundEvery,
		Handle: func(ctx context.Context, b event.Batch) error {
			sums, err := sumOrders(ctx, d, b.Events)
			if err != nil {
				return err
			}
			return b.Commit(ctx, sums.store)
		},
	}
}

func sumOrders(ctx context.Context, d *db.DB, events []event.Entry) (additions, error) {
	orderNos := map[event.Type][]string{}
	for _, e := range events {
		orderNos[e.Type] = append(orderNos[e.Type], e.OrderNo)
	}
	sums := additions{}
	for what, numbers := range orderNos {
		columns, series := "created_at AS at, amount, currency", Created
		if what == event.OrderPaid {
			columns, series = "paid_at AS at, amount_paid AS amount, currency", Paid
		}
		var orders []struct {
			At       time.Time
			Currency string
			Amount   int64
		}
		q := d.Read(ctx)
		if err := q.Table(db.UsingIndex(q, "orders", "uk_order_no")).Select(columns).Where("order_no IN ?", numbers).Find(&orders).Error; err != nil {
			return nil, err
		}
		for _, o := range orders {
			sums.add(o.At, series(o.Currency), Sum{1, o.Amount})
		}
	}
	return sums, nil
}
