package webhook

import (
	"context"
	"strings"
	"time"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/event"
	"orderd/internal/job"
)

// Status is how far a delivery has come.
type Status string

const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Dead      Status = "dead"
)

// Delivery is one event's way to one URL.
type Delivery struct {
	db.Serial
	EndpointID  string
	EventID     string
	EventType   api.EventType
	OrderNo     string
	Status      Status
	Tries       int64
	LastError   string
	QueuedAt    time.Time
	DeliveredAt *time.Time
}

func (Delivery) TableName() string { return "webhook_deliveries" }

var deliveries = &db.Table[Delivery]{
	Index: "uk_delivery", Columns: []string{"endpoint_id", "event_id"}, Rank: db.RankDelivery,
	Key: func(d Delivery) db.Key { return db.Key{d.EndpointID, d.EventID} },
}

func subjectOf(key db.Key) string { return key[0] + "/" + key[1] }

func keyOf(subject string) db.Key {
	endpointID, eventID, _ := strings.Cut(subject, "/")
	return db.Key{endpointID, eventID}
}

// enqueue adds deliveries. Those that exist are left alone, or with again are made once more.
func enqueue(tx *db.Tx, endpointID string, events []event.Event, again bool) error {
	keys := make([]db.Key, len(events))
	for i, e := range events {
		keys[i] = db.Key{endpointID, e.PublicID()}
	}
	if err := deliveries.Lock(tx, keys...); err != nil {
		return err
	}
	for i, key := range keys {
		_, found, err := deliveries.Get(tx, key)
		if found && again {
			err = requeue(tx, key)
		} else if err == nil && !found {
			err = add(tx, Delivery{
				EndpointID: endpointID, EventID: key[1], EventType: events[i].Type, OrderNo: events[i].OrderNo, Status: Pending, QueuedAt: tx.Now,
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func add(tx *db.Tx, d Delivery) error {
	if err := deliveries.Insert(tx, d); err != nil {
		return err
	}
	return job.Add(tx, queueName, d.EndpointID, subjectOf(deliveries.Key(d)), 0)
}

func requeue(tx *db.Tx, key db.Key) error {
	if _, err := deliveries.Update(tx, key, func(d *Delivery) { d.Status, d.QueuedAt = Pending, tx.Now }); err != nil {
		return err
	}
	return job.Wake(tx, queueName, key[0], subjectOf(key), 0)
}

// RetryDead queues again all that a URL was given up on. There may be many, so it uses a few statements.
func RetryDead(tx *db.Tx, endpointID string) error {
	subject := "endpoint_id || '/' || event_id"
	if tx.SQL().Name() == "mysql" {
		subject = "CONCAT(endpoint_id, '/', event_id)"
	}
	// A delivery that has only just died still has its job, which must not be taken for finished.
	err := tx.SQL().Exec(`UPDATE jobs SET woken = TRUE, tries = 0 WHERE queue = ? AND lane = ?
		AND subject IN (SELECT `+subject+` FROM webhook_deliveries WHERE status = ? AND endpoint_id = ?)`, queueName, endpointID, Dead, endpointID).Error
	if err != nil {
		return err
	}
	err = tx.SQL().Exec(`INSERT INTO jobs (queue, subject, lane, due_at, claim, woken, tries, created_at)
		SELECT ?, `+subject+`, endpoint_id, ?, '', FALSE, 0, ? FROM webhook_deliveries WHERE status = ? AND endpoint_id = ?
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE queue = ? AND subject = `+subject+`)`,
		queueName, tx.Now, tx.Now, Dead, endpointID, queueName).Error
	if err != nil {
		return err
	}
	return tx.SQL().Exec(`UPDATE webhook_deliveries SET status = ?, queued_at = ? WHERE status = ? AND endpoint_id = ?
		AND EXISTS (SELECT 1 FROM jobs WHERE queue = ? AND subject = `+subject+`)`, Pending, tx.Now, Dead, endpointID, queueName).Error
}

// ListDeliveries returns the deliveries that match the set fields of like.
func ListDeliveries(ctx context.Context, d *db.DB, like Delivery, page db.Page) (db.List[Delivery], error) {
	return db.Newest[Delivery](d.Read(ctx).Where(&like), page)
}

// Purge forgets the deliveries that succeeded longer ago than retention. Their events stay.
func Purge(ctx context.Context, d *db.DB, retention time.Duration) error {
	return d.Purge(ctx, Delivery{}.TableName(), "queued_at", d.Now().Add(-retention), "status = 'delivered'")
}
