// Package webhook delivers the event feed to the shop's receivers, signed as Standard Webhooks:
// at least once, in any order, each receiver on its own.
//
// Each receiver is a follower of the feed, which gives every event its first try. Only an event that does
// not arrive at once gets a row, and a job that tries again. Start reading at first_try.go.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/job"
	"orderd/internal/platform/signature"
)

const queueName = "webhooks"

// Settings are the receivers that this instance is configured with, and how it calls any receiver.
type Settings struct {
	URLs      []string
	Keys      signature.Keys // They sign what goes to URLs.
	RetryBase time.Duration
	Client    *http.Client
	// Delivered is told how long after its event each delivery succeeded.
	Delivered func(delay time.Duration)
}

// Sender delivers events.
type Sender struct {
	db         *db.DB
	settings   Settings
	configured []Receiver
	// life ends with Close. A first try may outlast its batch, and ends with this.
	life  context.Context
	Close context.CancelFunc

	refreshing sync.Mutex
	current    atomic.Pointer[map[string]target] // The keys are endpoint ids.
}

// target is a receiver as it was last read, and what this instance has seen of its health.
type target struct {
	Receiver
	*health
}

// New registers the URLs of the settings. One that is new starts from this moment; a known one carries on.
func New(ctx context.Context, d *db.DB, settings Settings) (*Sender, error) {
	s := &Sender{db: d, settings: settings}
	s.life, s.Close = context.WithCancel(context.WithoutCancel(ctx))
	s.current.Store(&map[string]target{})
	for _, address := range slices.Compact(slices.Sorted(slices.Values(settings.URLs))) {
		r := Receiver{EndpointID: ident.Derive(configuredPrefix, address), URL: address, Types: allTypes}
		if err := register(ctx, d, r); err != nil {
			return nil, fmt.Errorf("register the webhook to %s: %w", r.Label(), err)
		}
		s.configured = append(s.configured, r)
	}
	d.Listen(topicStopped, func(ctx context.Context, _ db.Subject) { _ = s.refresh(ctx) }) // Followers would, within a second.
	return s, s.refresh(ctx)
}

// Receivers returns those of this instance's settings, and then the stored ones, each with its endpoint.
func (s *Sender) Receivers(q *gorm.DB) ([]Receiver, error) {
	stored, err := ListReceivers(q)
	receivers := slices.Concat(s.configured, stored)
	if err != nil || len(receivers) == 0 {
		return nil, err
	}
	endpoints, err := Endpoints(q)
	for i, r := range receivers {
		receivers[i].Endpoint = endpoints[r.EndpointID]
	}
	return receivers, err
}

func (s *Sender) refresh(ctx context.Context) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	receivers, err := s.Receivers(s.db.Read(ctx))
	if err != nil {
		return err
	}
	current := map[string]target{}
	for _, r := range receivers {
		to, known := s.targets()[r.EndpointID]
		if !known || r.Endpoint.Stopped {
			to.health = &health{}
		}
		to.Receiver = r
		current[r.EndpointID] = to
	}
	s.current.Store(&current)
	return nil
}

func (s *Sender) targets() map[string]target { return *s.current.Load() }

// HasReceivers reports whether anyone waits for events.
func (s *Sender) HasReceivers() bool { return len(s.targets()) > 0 }

// Followers reads the receivers again, and returns a follower for each. One that is stopped has none, so its
// events wait in the feed.
func (s *Sender) Followers(ctx context.Context) (followers []event.Follower, err error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	for endpointID, to := range s.targets() {
		if to.Endpoint.Stopped {
			continue
		}
		followers = append(followers, event.Follower{
			Name:      endpointID,
			Types:     to.Types,
			NeedsData: true,
			EventsMax: eventsPerBatch,
			Handle:    func(ctx context.Context, b event.Batch) error { return s.tryBatch(ctx, endpointID, b) },
		})
	}
	return followers, nil
}

// Queue is the work of trying again. Each receiver is a lane, which is closed between the probes of an outage.
func (s *Sender) Queue() job.Queue {
	open := func() (lanes []string) {
		for endpointID, to := range s.targets() {
			if to.takesRetries(s.db.Now()) {
				lanes = append(lanes, endpointID)
			}
		}
		return lanes
	}
	return job.Queue{Name: queueName, CurrentLanes: open, Work: s.retry, Measure: s.Backlog}
}

// Backlog counts the deliveries that are to be tried again, and those that have not had their first try.
// What waits for a receiver that is removed or stopped is left out.
func (s *Sender) Backlog(ctx context.Context) (job.Backlog, error) {
	total := job.Backlog{Queue: queueName}
	for endpointID, to := range s.targets() {
		if to.Endpoint.Stopped {
			continue
		}
		retries, err := job.Measure(ctx, s.db, job.Queue{Name: queueName, CurrentLanes: func() []string { return []string{endpointID} }})
		if err != nil {
			return total, err
		}
		untried, err := event.Backlog(ctx, s.db, endpointID, to.Types)
		if err != nil {
			return total, err
		}
		total.Depth += retries.Depth + untried.Depth
		total.OldestAge = max(total.OldestAge, retries.OldestAge, untried.OldestAge)
	}
	return total, nil
}
