package webhook

import (
	"context"
	"errors"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// removalWait is how long a running instance gets to send a receiver its last events, and to save its cursor.
const removalWait = 2 * time.Second

// RemoveReceiver deletes a receiver with its URL and secrets, and counts the deliveries that are left waiting.
func RemoveReceiver(ctx context.Context, d *db.DB, name string) (waiting int64, err error) {
	r, err := db.One[Receiver](d.Read(ctx), "receiver", "name", name)
	if err != nil {
		return 0, err
	}
	endpoints, err := Endpoints(d.Read(ctx))
	if err != nil {
		return 0, err
	}
	if !endpoints[r.EndpointID].Stopped { // One that has answered 410 wants nothing more.
		if err := keepUntried(ctx, d, r); err != nil {
			return 0, err
		}
	}
	err = d.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.Delete(&r).Error; err != nil {
			return err
		}
		return tx.Model(&Delivery{}).Where(&Delivery{EndpointID: r.EndpointID, Status: Pending}).Count(&waiting).Error
	})
	return waiting, err
}

// keepUntried gives rows to the events that a receiver is behind with, so that they wait for its return.
func keepUntried(ctx context.Context, d *db.DB, r Receiver) error {
	keep := func(ctx context.Context, b event.Batch) error {
		var untried []firstTry
		for _, e := range b.Events {
			untried = append(untried, firstTry{delivery: newDelivery(r.EndpointID, e.Event, d.Now())})
		}
		return b.Commit(ctx, func(tx *db.Tx) error { return keepForLater(tx, r.EndpointID, untried, 0) })
	}
	follower := event.Follower{Name: r.EndpointID, Types: r.Types, EventsMax: eventsPerBatch, Handle: keep}

	feedEnd, err := event.CatchUp(ctx, d)
	if err != nil {
		return err
	}
	for began := time.Now(); ; {
		reached, err := event.Position(d.Read(ctx), r.EndpointID)
		if err != nil || reached >= feedEnd {
			return err
		}
		if time.Since(began) < removalWait {
			time.Sleep(removalWait / 20)
		} else if err := follower.Step(ctx, d); err != nil && !errors.Is(err, event.ErrCursorMoved) {
			return err
		}
	}
}
