// Package event is the outbox: an event commits with its change, and is numbered afterwards.
package event

import (
	"context"
	"fmt"
	"time"

	"orderd/api"
	"orderd/internal/db"
)

// System is the actor of what orderd does by itself.
const System = "system"

const (
	// TopicAdded is signalled when events have committed, TopicNumbered when they have joined the feed.
	TopicAdded    db.Topic = "event.added"
	TopicNumbered db.Topic = "event.numbered"
)

// Event is one change.
type Event struct {
	db.Serial
	Type         api.EventType
	OrderNo      string
	OrderVersion int64 // of order.* events
	Actor        string
	Data         []byte // the whole object after the change, as JSON
	CreatedAt    time.Time
}

// Add joins the caller's transaction: the change and its event last or vanish together.
func Add(tx *db.Tx, e Event) {
	e.CreatedAt = tx.Now
	db.AppendThen(tx, e, mark)
	tx.Signal(TopicAdded, db.Key{})
}

const idFormat = "evt_%d_%x"

// PublicID includes the time, so that a database restored from backup never reuses an id that a
// receiver has seen.
func (e Event) PublicID() string { return fmt.Sprintf(idFormat, e.ID, e.CreatedAt.UnixMicro()) }

// View is the event as the feed and webhooks show it.
func (e Event) View() api.Event {
	return api.Event{
		ID: e.PublicID(), Type: e.Type, OrderNo: api.OrNull(e.OrderNo), OrderVersion: api.OrNull(e.OrderVersion),
		Actor: e.Actor, CreatedAt: e.CreatedAt, Data: e.Data,
	}
}

// Get finds an event by its public id.
func Get(ctx context.Context, d *db.DB, publicID string) (e Event, err error) {
	var id, micros int64
	if _, err := fmt.Sscanf(publicID, idFormat, &id, &micros); err == nil {
		if err := d.Read(ctx).Where("id = ?", id).Find(&e).Error; err != nil {
			return e, err
		}
	}
	if e.ID == 0 || e.PublicID() != publicID {
		return e, db.NotFound("event", publicID)
	}
	return e, nil
}
