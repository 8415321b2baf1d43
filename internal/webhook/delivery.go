package webhook

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
)

// keptFor is how long a row is kept once nothing is left to do for it.
const keptFor = 30 * 24 * time.Hour

// Status is how far a delivery has come.
type Status string

const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Dead      Status = "dead"
	// Failed ends a test event, which is tried once.
	Failed Status = "failed"
)

// Delivery is one event's way to one receiver. One that arrived at once has no row.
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

func newDelivery(endpointID string, e event.Event, now time.Time) Delivery {
	return Delivery{EndpointID: endpointID, EventID: e.PublicID(), EventType: e.Type, OrderNo: e.OrderNo, Status: Pending, QueuedAt: now}
}

// subject names the delivery's job. subjectOfRow is the same in SQL.
func (d Delivery) subject() string { return d.EndpointID + "/" + d.EventID }

const subjectOfRow = "CONCAT(endpoint_id, '/', event_id)"

// note counts a try.
func (d *Delivery) note(failure error, now time.Time) {
	d.Tries++
	if failure != nil {
		d.LastError = valid.Clip(failure.Error())
		return
	}
	d.Status = Delivered
	d.LastError = ""
	d.DeliveredAt = &now
}

func findDelivery(q *gorm.DB, endpointID, eventID string) (d Delivery, found bool, err error) {
	return db.Find[Delivery](q.Where("endpoint_id = ? AND event_id = ?", endpointID, eventID))
}

// Resend queues an event again, under the same webhook-id: for one receiver, or without an endpoint's id for
// every receiver that takes its type.
func (s *Sender) Resend(tx *db.Tx, e event.Event, endpointID string) error {
	receivers, err := s.Receivers(tx.DB)
	if err != nil {
		return err
	}
	receivers = slices.DeleteFunc(receivers, func(r Receiver) bool {
		return !r.Types.Include(e.Type) || endpointID != "" && r.EndpointID != endpointID
	})
	if len(receivers) == 0 && endpointID != "" {
		return db.NotFound("receiver that takes this event, by the id", endpointID)
	}
	for _, r := range receivers {
		d, found, err := findDelivery(tx.ForUpdate(), r.EndpointID, e.PublicID())
		if err != nil {
			return err
		}
		if !found {
			d = newDelivery(r.EndpointID, e, tx.Now)
		}
		d.Status = Pending
		d.QueuedAt = tx.Now
		if err := tx.Save(&d).Error; err != nil {
			return err
		}
		if err := job.Wake(tx, queueName, r.EndpointID, d.subject()); err != nil {
			return err
		}
	}
	return nil
}

// Purge forgets the old rows of successes and tests. Events stay.
func Purge(ctx context.Context, d *db.DB) error {
	return d.Purge(ctx, Delivery{}.TableName(), "queued_at", d.Now().Add(-keptFor), "status IN ('delivered', 'failed')")
}
