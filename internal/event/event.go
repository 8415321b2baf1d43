// Package event is the outbox: an event commits with its change, and is numbered afterwards.
package event

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"orderd/api"
	"orderd/internal/platform/db"
)

// System is the actor of what orderd does by itself.
const System = "system"

const (
	// TopicAdded is signalled when events have committed.
	TopicAdded db.Topic = "event.added"
	// TopicNumbered is signalled when they have joined the feed.
	TopicNumbered db.Topic = "event.numbered"
)

// Type says what happened.
type Type string

const (
	OrderCreated     Type = "order.created"
	OrderUpdated     Type = "order.updated"
	OrderAuthorized  Type = "order.authorized"
	OrderConfirmed   Type = "order.confirmed"
	OrderPaid        Type = "order.paid"
	OrderCancelled   Type = "order.cancelled"
	OrderShipped     Type = "order.shipped"
	OrderCompleted   Type = "order.completed"
	OrderRefunded    Type = "order.refunded"
	ShipmentCreated  Type = "shipment.created"
	ShipmentUpdated  Type = "shipment.updated"
	PaymentUnapplied Type = "payment.unapplied"
	PaymentVoided    Type = "payment.voided"
	RefundCreated    Type = "refund.created"
	RefundSucceeded  Type = "refund.succeeded"
	RefundFailed     Type = "refund.failed"
	DisputeOpened    Type = "dispute.opened"
	DisputeWon       Type = "dispute.won"
	DisputeLost      Type = "dispute.lost"
	CustomerErased   Type = "customer.erased"
	CreditMoved      Type = "credit.moved"
	ProductUpdated   Type = "product.updated"
	StockMoved       Type = "stock.moved"
	CaseOpened       Type = "case.opened"
	CaseResolved     Type = "case.resolved"
)

// Event is one change.
type Event struct {
	db.Serial
	Type         Type
	OrderNo      string
	OrderVersion int64 // Only the events of the order itself have one.
	Actor        string
	Data         Data `gorm:"column:payload"` // This is the whole object after the change, as JSON.
	CreatedAt    time.Time
}

// Add joins the caller's transaction: the change and its event last or vanish together.
func Add(tx *db.Tx, e Event) error {
	e.CreatedAt = tx.Now
	return Insert(tx, Pack([]Event{e}))
}

// Packed is events as their table holds them.
type Packed []Event

// Pack is the dearest step of storing an event, so it is best done before a transaction that others wait for.
func Pack(events []Event) (packed Packed) {
	for _, e := range events {
		e.Data = e.Data.packed()
		packed = append(packed, e)
	}
	return packed
}

// Insert adds events that have their times already.
func Insert(tx *db.Tx, events Packed) error {
	if len(events) == 0 {
		return nil
	}
	if err := tx.Create(&events).Error; err != nil {
		return err
	}
	tx.Signal(TopicAdded, db.Subject{})
	return mark(tx, events)
}

const idFormat = "evt_%d_%x"

// PublicID includes the time, so that a database restored from backup never reuses an id that a
// receiver has seen.
func (e Event) PublicID() string { return fmt.Sprintf(idFormat, e.ID, e.CreatedAt.UnixMicro()) }

// View is the event as the feed and webhooks show it.
func (e Event) View() api.Event {
	return api.Event{
		ID:           e.PublicID(),
		Type:         api.EventType(e.Type),
		OrderNo:      api.OrNull(e.OrderNo),
		OrderVersion: api.OrNull(e.OrderVersion),
		Actor:        e.Actor,
		CreatedAt:    e.CreatedAt,
		Data:         json.RawMessage(e.Data),
	}
}

// Get finds an event by its public id.
func Get(ctx context.Context, d *db.DB, publicID string) (Event, error) {
	id, _, _ := parseID(publicID) // A malformed id equals that of no event.
	e, found, err := db.Find[Event](d.Read(ctx).Where("id = ?", id))
	if err == nil && (!found || e.PublicID() != publicID) {
		return Event{}, db.NotFound("event", publicID)
	}
	return e, err
}
