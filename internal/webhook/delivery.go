package webhook

import (
	"context"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

// Status is how far a delivery has come.
type Status string

const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Dead      Status = "dead"
	// Failed ends a test event, which is tried once.
	Failed Status = "failed"
)

// Delivery is one event's way to one receiver.
type Delivery struct {
	db.Serial
	EndpointID  string
	EventID     string
	EventType   event.Type
	OrderNo     string
	Status      Status
	Tries       int64
	LastError   string
	QueuedAt    time.Time
	DeliveredAt *time.Time
}

func (Delivery) TableName() string { return "webhook_deliveries" }

// subject names the delivery's job.
func (d Delivery) subject() string { return d.EndpointID + "/" + d.EventID }

func lockDelivery(tx *db.Tx, endpointID, eventID string) (d Delivery, found bool, err error) {
	return db.Find[Delivery](tx.ForUpdate().Where("endpoint_id = ? AND event_id = ?", endpointID, eventID))
}

// enqueue adds deliveries for those of the events that have none. One that was resent by hand has.
func enqueue(tx *db.Tx, endpointID string, events []event.Event) error {
	if len(events) == 0 {
		return nil
	}
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.PublicID()
	}
	var known []string
	err := tx.Model(&Delivery{}).Where("endpoint_id = ? AND event_id IN ?", endpointID, ids).Pluck("event_id", &known).Error
	if err != nil {
		return err
	}

	var deliveries []Delivery
	var subjects []string
	for i, e := range events {
		if slices.Contains(known, ids[i]) {
			continue
		}
		d := Delivery{
			EndpointID: endpointID,
			EventID:    ids[i],
			EventType:  e.Type,
			OrderNo:    e.OrderNo,
			Status:     Pending,
			QueuedAt:   tx.Now,
		}
		deliveries = append(deliveries, d)
		subjects = append(subjects, d.subject())
	}
	if err := tx.Create(&deliveries).Error; err != nil {
		return err
	}
	return job.Add(tx, queueName, endpointID, 0, subjects...)
}

// requeue has an event delivered once more, or for the first time.
func requeue(tx *db.Tx, endpointID string, e event.Event) error {
	d, found, err := lockDelivery(tx, endpointID, e.PublicID())
	if err != nil {
		return err
	}
	if !found {
		return enqueue(tx, endpointID, []event.Event{e})
	}
	d.Status = Pending
	d.QueuedAt = tx.Now
	if err := tx.Select("status", "queued_at").Updates(&d).Error; err != nil {
		return err
	}
	return job.Wake(tx, queueName, endpointID, d.subject())
}

// RetryDead queues again all that a receiver was given up on. There may be many, so it uses a few statements.
func RetryDead(tx *db.Tx, endpointID string) error {
	subject := "endpoint_id || '/' || event_id"
	if tx.Name() == "mysql" {
		subject = "CONCAT(endpoint_id, '/', event_id)"
	}
	// A delivery that has only just died still has its job, which must not be taken for finished.
	err := tx.Exec(`UPDATE jobs SET woken = TRUE, tries = 0 WHERE queue = ? AND lane = ?
		AND subject IN (SELECT `+subject+` FROM webhook_deliveries WHERE status = ? AND endpoint_id = ?)`, queueName, endpointID, Dead, endpointID).Error
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO jobs (queue, subject, lane, due_at, claim, woken, tries, created_at)
		SELECT ?, `+subject+`, endpoint_id, ?, '', FALSE, 0, ? FROM webhook_deliveries WHERE status = ? AND endpoint_id = ?
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE queue = ? AND subject = `+subject+`)`,
		queueName, tx.Now, tx.Now, Dead, endpointID, queueName).Error
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE webhook_deliveries SET status = ?, queued_at = ? WHERE status = ? AND endpoint_id = ?
		AND EXISTS (SELECT 1 FROM jobs WHERE queue = ? AND subject = `+subject+`)`, Pending, tx.Now, Dead, endpointID, queueName).Error
}

// ListDeliveries returns the deliveries that match the set fields of like.
func ListDeliveries(ctx context.Context, d *db.DB, like Delivery, page db.Page) (db.List[Delivery], error) {
	return db.Newest[Delivery](d.Read(ctx).Where(&like), page)
}

// Purge forgets the successes and the tests that are older than retention. Events stay.
func Purge(ctx context.Context, d *db.DB, retention time.Duration) error {
	return d.Purge(ctx, Delivery{}.TableName(), "queued_at", d.Now().Add(-retention), "status IN ('delivered', 'failed')")
}
