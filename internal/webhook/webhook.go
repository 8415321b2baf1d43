// Package webhook delivers the event feed to the shop's URLs, signed as Standard Webhooks:
// at least once, in any order, each URL on its own.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/job"
	"orderd/internal/platform/signature"
)

const (
	queueName     = "webhooks"
	fanOutRowsMax = 250
)

// Endpoint is a URL and how far into the feed it has been given deliveries. The URL itself may
// hold a secret, so it is never stored or logged.
type Endpoint struct {
	db.Serial
	EndpointID string
	Label      string // This is the scheme and host.
	LastSeq    int64
}

func (Endpoint) TableName() string { return "webhook_endpoints" }

// Sender turns events into deliveries, and makes them.
type Sender struct {
	db     *db.DB
	urls   map[string]string // The keys are endpoint ids.
	keys   signature.Keys
	client *http.Client
}

// New registers the URLs. One that is new starts from this moment; a known one carries on.
func New(ctx context.Context, d *db.DB, urls []string, keys signature.Keys, client *http.Client) (*Sender, error) {
	s := &Sender{db: d, urls: map[string]string{}, keys: keys, client: client}
	for _, raw := range urls {
		u, err := url.Parse(raw)
		if err != nil {
			return nil, errors.New("a webhook URL cannot be parsed")
		}
		e := Endpoint{EndpointID: ident.Derive("whe_", raw), Label: u.Scheme + "://" + u.Host}
		if e.LastSeq, err = event.CatchUp(ctx, d); err != nil {
			return nil, err
		}
		err = d.Tx(ctx, func(tx *db.Tx) error {
			return tx.Where(&Endpoint{EndpointID: e.EndpointID}).Attrs(e).FirstOrCreate(&Endpoint{}).Error
		})
		if err != nil {
			return nil, fmt.Errorf("register the webhook to %s: %w", e.Label, err)
		}
		s.urls[e.EndpointID] = raw
	}
	return s, nil
}

// Queue is the work of delivering. Each URL is a lane.
func (s *Sender) Queue() job.Queue {
	return job.Queue{Name: queueName, CurrentLanes: s.Served, Work: s.deliver}
}

// Served returns the ids of the endpoints that this instance delivers to.
func (s *Sender) Served() []string { return slices.Sorted(maps.Keys(s.urls)) }

// Tasks follow the feed, one for each URL.
func (s *Sender) Tasks() (tasks []job.Task) {
	for id := range s.urls {
		wakeup := job.NewWakeup()
		s.db.Listen(event.TopicNumbered, func(context.Context, db.Subject) { wakeup.Send() })
		tasks = append(tasks, job.Task{
			Name:   "queue webhooks",
			Every:  500 * time.Millisecond,
			Wakeup: wakeup,
			Do:     func(ctx context.Context) error { return s.fanOut(ctx, id) },
		})
	}
	return tasks
}

// fanOut makes deliveries of the next events. The endpoint's place in the feed commits with them, so
// each event gets one, however many instances run this.
func (s *Sender) fanOut(ctx context.Context, endpointID string) error {
	seen, err := db.One[Endpoint](s.db.Read(ctx), "webhook endpoint", "endpoint_id", endpointID)
	if err != nil {
		return err
	}
	events, end, err := event.Headings(s.db.Read(ctx), seen.LastSeq, fanOutRowsMax)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		return nil
	}
	err = s.db.Tx(ctx, func(tx *db.Tx) error {
		moved := tx.Exec("UPDATE webhook_endpoints SET last_seq = ? WHERE id = ? AND last_seq = ?", end, seen.ID, seen.LastSeq)
		if moved.Error != nil {
			return moved.Error
		}
		if moved.RowsAffected == 0 {
			return nil // Another instance was first.
		}
		return enqueue(tx, endpointID, events)
	})
	if err == nil && len(events) == fanOutRowsMax {
		return job.ErrMore
	}
	return err
}

// Resend queues an event for every URL again, under the same webhook-id.
func (s *Sender) Resend(tx *db.Tx, e event.Event) error {
	for _, id := range slices.Sorted(maps.Keys(s.urls)) {
		if err := requeue(tx, id, e); err != nil {
			return err
		}
	}
	return nil
}

// ListEndpoints returns every URL that was ever configured, by its label.
func ListEndpoints(ctx context.Context, d *db.DB) (all []Endpoint, err error) {
	err = d.Read(ctx).Order("id").Find(&all).Error
	return all, err
}
