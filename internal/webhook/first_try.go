package webhook

// An event that arrives within a second costs no SQL of its own. Any other gets its row in the transaction
// that moves the receiver's cursor past it. So an event behind the cursor that has no row was delivered.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm/clause"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

const (
	eventsPerBatch  = 512
	firstTryWorkers = 64
	// patience is how long one event may hold up its batch.
	patience = time.Second
	// unansweredMax bounds the first tries that are under way, with those that their batches have left behind.
	unansweredMax = 2 * firstTryWorkers
)

// firstTry is how far one event came within its batch.
type firstTry struct {
	delivery Delivery
	failure  error
	late     <-chan error // It is set if the request is still under way, and brings its result.
}

func (s *Sender) tryBatch(ctx context.Context, endpointID string, b event.Batch) error {
	// A stored receiver may have been removed, or given a new secret, just before these events.
	if !strings.HasPrefix(endpointID, configuredPrefix) {
		if err := s.refresh(ctx); err != nil {
			return err
		}
	}
	to, served := s.targets()[endpointID]
	if !served || to.Endpoint.Stopped {
		return job.ErrNotYet // That happened a moment ago, and its follower is about to end.
	}
	tries := make([]firstTry, len(b.Events))
	var workers errgroup.Group
	workers.SetLimit(firstTryWorkers)
	for i, e := range b.Events {
		workers.Go(func() error {
			tries[i] = s.tryBriefly(ctx, to, e.Event)
			return nil
		})
	}
	_ = workers.Wait()

	unfinished := slices.DeleteFunc(tries, func(try firstTry) bool { return try.failure == nil })
	if len(unfinished) == 0 {
		return nil
	}
	// An instance that is stopping still commits, so that the next one does not send the whole batch again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	if err := b.Commit(ctx, func(tx *db.Tx) error { return keepForLater(tx, endpointID, unfinished, s.settings.RetryBase) }); err != nil {
		return err
	}
	for _, try := range unfinished {
		if try.late != nil {
			go s.awaitLate(try)
		}
	}
	return nil
}

func (s *Sender) tryBriefly(ctx context.Context, to target, e event.Event) firstTry {
	try := firstTry{delivery: newDelivery(to.EndpointID, e, s.db.Now()), failure: errUnanswered}
	if ctx.Err() != nil || to.unanswered.Load() >= unansweredMax || !to.admit(e.Type, s.db.Now(), s.settings.RetryBase) {
		return try
	}
	answer := make(chan error, 1)
	to.unanswered.Add(1)
	go func() {
		defer to.unanswered.Add(-1)
		answer <- errs.CatchPanic(func() error { return to.learn(s.post(s.life, to.Receiver, e.View())) })
	}()
	select {
	case try.failure = <-answer:
		try.delivery.note(try.failure, s.db.Now())
	case <-time.After(patience):
		try.late = answer
	}
	return try
}

// keepForLater gives each delivery its row and its job. One that was resent by hand keeps those that it has.
func keepForLater(tx *db.Tx, endpointID string, tries []firstTry, retryBase time.Duration) error {
	var deliveries []Delivery
	var jobs []job.Job
	for _, try := range tries {
		deliveries = append(deliveries, try.delivery)
		due := db.Stamp(tx.Now.Add(try.pause(retryBase)))
		jobs = append(jobs, job.Job{Queue: queueName, Lane: endpointID, Subject: try.delivery.subject(), DueAt: due, CreatedAt: tx.Now})
	}
	if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&deliveries).Error; err != nil {
		return err
	}
	if err := job.Schedule(tx, jobs); err != nil {
		return err
	}
	if slices.ContainsFunc(tries, func(try firstTry) bool { return errors.Is(try.failure, errGone) }) {
		return stop(tx, endpointID)
	}
	return nil
}

// pause is how long the delivery's job waits before its first run.
func (try firstTry) pause(retryBase time.Duration) time.Duration {
	if try.late != nil {
		return sendTimeout + retryBase
	}
	if try.failure == nil || errors.Is(try.failure, errUnanswered) {
		return 0
	}
	asked, _ := errors.AsType[job.Postponed](try.failure)
	return max(retryBase, min(asked.Pause, time.Hour))
}

// awaitLate records the result of a first try that its batch did not wait for. If it cannot, the job sends the event again.
func (s *Sender) awaitLate(try firstTry) {
	try.failure, try.late = <-try.late, nil
	_ = s.db.Tx(s.life, func(tx *db.Tx) error {
		if err := record(tx, try.delivery, try.failure); err != nil {
			return err
		}
		// The job need no longer wait for the request to end. If there is nothing left to do, it ends at once.
		due := db.Stamp(tx.Now.Add(try.pause(s.settings.RetryBase)))
		return tx.Exec("UPDATE jobs SET due_at = ? WHERE queue = ? AND subject = ? AND claim = ''", due, queueName, try.delivery.subject()).Error
	})
}
