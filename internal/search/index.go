package search

// Whoever writes to the index holds the lock on its feed cursor, and only then reads orders. So an erasure,
// which takes that lock too, can never be followed by terms that were read before it.

import (
	"context"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

const (
	followerName = "search"
	// indexEvery lets orders gather into large batches, and still has a new one found within 2 s.
	indexEvery     = 700 * time.Millisecond
	eventsPerBatch = 2000

	eventsPerCatchUp = 100
	catchUpMax       = 250 * time.Millisecond
)

// changedBy says where an order may have new terms after an event.
var changedBy = map[event.Type]aspects{
	event.OrderCreated:     own,
	event.OrderUpdated:     everything,
	event.OrderShipped:     parcels,
	event.ShipmentCreated:  parcels,
	event.ShipmentUpdated:  parcels,
	event.OrderPaid:        payments,
	event.PaymentUnapplied: payments,
	event.DisputeOpened:    payments,
}

// Follower indexes the orders that events name.
func Follower() event.Follower {
	return event.Follower{
		Name:      followerName,
		Types:     slices.Collect(maps.Keys(changedBy)),
		EventsMax: eventsPerBatch,
		Every:     indexEvery,
		Handle:    indexChanges,
	}
}

func indexChanges(ctx context.Context, b event.Batch) error {
	changed := map[string]aspects{}
	for _, e := range b.Events {
		changed[e.OrderNo] |= changedBy[e.Type]
	}
	return b.Commit(ctx, func(tx *db.Tx) error {
		orders := tx.Table(db.UsingIndex(tx.DB, "orders", "uk_order_no")).Where("order_no IN ?", slices.Collect(maps.Keys(changed)))
		_, err := index(tx, orders, func(orderNo string) aspects { return changed[orderNo] })
		return err
	})
}

// index adds the terms of the orders that a query selects, and returns those orders.
func index(tx *db.Tx, orders *gorm.DB, wanted func(orderNo string) aspects) ([]document, error) {
	documents, err := readAspects(orders, wanted)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(entriesOf(documents, wanted), entriesPerInsert) {
		if err := merge(tx, some); err != nil {
			return nil, err
		}
	}
	return documents, widenBlocks(tx, documents)
}

func lockIndex(tx *db.Tx) error {
	_, err := event.Position(tx.ForUpdate(), followerName)
	return err
}

// Lags reports whether so many recent changes are waiting that a search may well miss some.
func Lags(ctx context.Context, d *db.DB) (bool, error) {
	waiting, err := event.Behind(d.Read(ctx), followerName)
	return waiting > 4*eventsPerBatch, err
}

// catchUp lets a search find what was written just before it, if that is little. Whatever it does not get
// done, for whatever reason, is left to the follower.
func catchUp(ctx context.Context, d *db.DB) {
	ctx, cancel := context.WithTimeout(ctx, catchUpMax)
	defer cancel()
	if err := event.Number(ctx, d); err != nil {
		return
	}
	// A second step is for events that were left when another instance took a part of them first.
	for range 2 {
		waiting, err := event.Behind(d.Read(ctx), followerName)
		if err != nil || waiting == 0 || waiting > eventsPerCatchUp || Follower().Step(ctx, d) == nil {
			return
		}
	}
}

// Reindex leaves the orders with only the terms that they have now. An erasure calls it in its transaction.
func Reindex(tx *db.Tx, ids []int64) error {
	if err := lockIndex(tx); err != nil {
		return err
	}
	if err := remove(tx, ids); err != nil {
		return err
	}
	_, err := index(tx, byIDs(tx.DB, ids), allAspects)
	return err
}
