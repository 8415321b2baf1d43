// Package webhook delivers the event feed to the shop's receivers, signed as Standard Webhooks:
// at least once, in any order, each receiver on its own.
package webhook

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/job"
	"orderd/internal/platform/signature"
)

const (
	queueName     = "webhooks"
	fanOutRowsMax = 250
	fanOutWorkers = 4
)

// Sender turns events into deliveries, and makes them.
type Sender struct {
	db             *db.DB
	client         *http.Client
	configured     []Receiver
	configuredKeys signature.Keys
	// current holds the receivers as they were last read, by endpoint id.
	current atomic.Pointer[map[string]Receiver]
}

// New registers the URLs of the settings. One that is new starts from this moment; a known one carries on.
func New(ctx context.Context, d *db.DB, urls []string, keys signature.Keys, client *http.Client) (*Sender, error) {
	s := &Sender{db: d, client: client, configuredKeys: keys}
	for _, address := range slices.Compact(slices.Sorted(slices.Values(urls))) {
		r := Receiver{EndpointID: ident.Derive(configuredPrefix, address), URL: address, Types: allTypes}
		feedEnd, err := event.CatchUp(ctx, d)
		if err != nil {
			return nil, err
		}
		endpoint := Endpoint{EndpointID: r.EndpointID, Label: r.Label(), LastSeq: feedEnd}
		if err := d.Tx(ctx, func(tx *db.Tx) error { return register(tx, endpoint) }); err != nil {
			return nil, fmt.Errorf("register the webhook to %s: %w", r.Label(), err)
		}
		s.configured = append(s.configured, r)
	}
	return s, s.refresh(ctx)
}

// Receivers returns those of this instance's settings, and then the stored ones.
func (s *Sender) Receivers(q *gorm.DB) ([]Receiver, error) {
	stored, err := ListReceivers(q)
	return slices.Concat(s.configured, stored), err
}

func (s *Sender) refresh(ctx context.Context) error {
	receivers, err := s.Receivers(s.db.Read(ctx))
	if err != nil {
		return err
	}
	current := map[string]Receiver{}
	for _, r := range receivers {
		current[r.EndpointID] = r
	}
	s.current.Store(&current)
	return nil
}

// HasReceivers reports whether anyone waits for events.
func (s *Sender) HasReceivers() bool { return len(*s.current.Load()) > 0 }

// Queue is the work of delivering. Each receiver is a lane.
func (s *Sender) Queue() job.Queue {
	lanes := func() []string { return slices.Collect(maps.Keys(*s.current.Load())) }
	return job.Queue{Name: queueName, CurrentLanes: lanes, Work: s.deliver}
}

// Tasks follow the stored receivers and the feed.
func (s *Sender) Tasks() []job.Task {
	wakeup := job.NewWakeup()
	s.db.Listen(event.TopicNumbered, func(context.Context, db.Subject) {
		if s.HasReceivers() {
			wakeup.Send()
		}
	})
	return []job.Task{{Name: "queue webhooks", Every: 500 * time.Millisecond, Wakeup: wakeup, Do: s.follow}}
}

func (s *Sender) follow(ctx context.Context) error {
	if err := s.refresh(ctx); err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(fanOutWorkers)
	for _, r := range *s.current.Load() {
		workers.Go(func() error { return s.fanOut(ctx, r) })
	}
	return workers.Wait()
}

// fanOut makes deliveries of the next events. The endpoint's place in the feed commits with them, so
// each event gets one, however many instances run this.
func (s *Sender) fanOut(ctx context.Context, r Receiver) error {
	seen, err := db.One[Endpoint](s.db.Read(ctx), "webhook endpoint", "endpoint_id", r.EndpointID)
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
	more := len(events) == fanOutRowsMax
	wanted := slices.DeleteFunc(events, func(e event.Event) bool { return !r.Types.Include(e.Type) })
	err = s.db.Tx(ctx, func(tx *db.Tx) error {
		moved := tx.Exec("UPDATE webhook_endpoints SET last_seq = ? WHERE id = ? AND last_seq = ?", end, seen.ID, seen.LastSeq)
		if moved.Error != nil {
			return moved.Error
		}
		if moved.RowsAffected == 0 {
			return nil // Another instance was first.
		}
		return enqueue(tx, r.EndpointID, wanted)
	})
	if err == nil && more {
		return job.ErrMore
	}
	return err
}

// Resend queues an event again, under the same webhook-id, for every receiver that takes its type.
func (s *Sender) Resend(tx *db.Tx, e event.Event, endpointID string) error {
	receivers, err := s.Receivers(tx.DB)
	if err != nil {
		return err
	}
	for _, r := range receivers {
		if !r.Types.Include(e.Type) || endpointID != "" && r.EndpointID != endpointID {
			continue
		}
		if err := requeue(tx, r.EndpointID, e); err != nil {
			return err
		}
	}
	return nil
}
