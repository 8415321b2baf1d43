package tally

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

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
		Types:     event.Types{event.OrderCreated, event.OrderPaid, event.PaymentVoided},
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
	created, err := readOrders(d.Read(ctx), "created_at AS at, amount", orderNos[event.OrderCreated])
	if err != nil {
		return nil, err
	}
	for _, o := range created {
		sums.add(o.At, Created(o.Currency), Sum{1, o.Amount})
	}

	// The voids are read after the orders, so an order that is not among them was read as it was paid.
	paid, err := readOrders(d.Read(ctx), "paid_at AS at, amount_paid AS amount", orderNos[event.OrderPaid])
	if err != nil {
		return nil, err
	}
	voided, err := withVoids(d.Read(ctx), slices.Concat(orderNos[event.OrderPaid], orderNos[event.PaymentVoided]))
	if err != nil {
		return nil, err
	}
	for _, o := range paid {
		if !slices.Contains(voided, o.OrderNo) {
			sums.add(o.At, Paid(o.Currency), Sum{1, o.Amount})
		}
	}
	for _, orderNo := range voided {
		if err := sums.addFromEvents(ctx, d, orderNo, events[0].Seq, events[len(events)-1].Seq); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

type orderRow struct {
	OrderNo, Currency string
	At                time.Time
	Amount            int64
}

func readOrders(q *gorm.DB, columns string, orderNos []string) (orders []orderRow, err error) {
	if len(orderNos) == 0 {
		return nil, nil
	}
	err = q.Table(db.UsingIndex(q, "orders", "uk_order_no")).Select("order_no, currency, "+columns).Where("order_no IN ?", orderNos).Find(&orders).Error
	return orders, err
}
