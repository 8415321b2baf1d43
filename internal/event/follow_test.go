package event_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
)

func exec(t *testing.T, d *db.DB, statements ...string) {
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
		for _, statement := range statements {
			if err := tx.Exec(statement).Error; err != nil {
				return err
			}
		}
		return nil
	}))
}

func publish(t *testing.T, d *db.DB, what event.Type, orderNos ...string) {
	for _, orderNo := range orderNos {
		e := event.Event{Type: what, OrderNo: orderNo, Data: []byte("{}")}
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return event.Add(tx, e) }))
	}
	require.NoError(t, event.Number(t.Context(), d))
}

// witness is a follower that notes the orders of the events that it is given.
type witness struct {
	mu      sync.Mutex
	seen    []string
	failing atomic.Bool
}

func newWitness(t *testing.T, d *db.DB) *witness {
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return event.StartAt(tx, "witness", 0) }))
	return &witness{}
}

func (w *witness) handle(_ context.Context, b event.Batch) error {
	if w.failing.Swap(false) {
		return errors.New("not now")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range b.Events {
		w.seen = append(w.seen, e.OrderNo)
	}
	return nil
}

func (w *witness) follow(t *testing.T, d *db.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	follower := event.Follower{Name: "witness", Types: event.Types{"order.*"}, EventsMax: 2, Handle: w.handle}
	list := func(context.Context) ([]event.Follower, error) { return []event.Follower{follower}, nil }
	var running sync.WaitGroup
	running.Go(func() { event.Follow(ctx, d, slog.New(slog.DiscardHandler), list) })
	t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func (w *witness) await(t *testing.T, want ...string) {
	t.Helper()
	seen := func() []string {
		w.mu.Lock()
		defer w.mu.Unlock()
		return slices.Clone(w.seen)
	}
	require.Eventually(t, func() bool { return slices.Contains(seen(), want[len(want)-1]) }, time.Minute, 10*time.Millisecond)
	require.Equal(t, want, seen())
}

func TestAFollowerGetsEachEventOnceThroughAFailureAndAHandover(t *testing.T) {
	t.Parallel()
	options := dbtest.Options(t)
	first, second := dbtest.Open(t, options), dbtest.Open(t, options)
	w := newWitness(t, first)
	w.failing.Store(true)
	stopFirst := w.follow(t, first)
	publish(t, first, event.OrderCreated, "a", "b", "c")
	w.await(t, "a", "b", "c")

	w.follow(t, second)
	publish(t, second, event.CaseOpened, "not of its types")
	publish(t, second, event.OrderPaid, "d")
	w.await(t, "a", "b", "c", "d")

	stopFirst()
	publish(t, second, event.OrderPaid, "e")
	w.await(t, "a", "b", "c", "d", "e")
}

func TestAFollowerSkipsNothingAfterTheDatabaseLostEvents(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.Options(t))
	w := newWitness(t, d)
	w.follow(t, d)
	publish(t, d, event.OrderCreated, "a", "lost", "lost too")
	w.await(t, "a", "lost", "lost too")

	exec(t, d, "UPDATE feed_cursors SET seq = 1", "UPDATE event_counter SET last_seq = 1",
		"DELETE FROM feed WHERE seq > 1", "DELETE FROM events WHERE order_no <> 'a'")
	publish(t, d, event.OrderCreated, "b", "c", "d")
	w.await(t, "a", "lost", "lost too", "b", "c", "d")
}

func TestABatchCommitsOnce(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.Options(t))
	newWitness(t, d)
	publish(t, d, event.OrderCreated, "a")
	var writes int
	twice := event.Follower{Name: "witness", EventsMax: 10, Handle: func(ctx context.Context, b event.Batch) error {
		write := func(*db.Tx) error {
			writes++
			return nil
		}
		require.NoError(t, b.Commit(ctx, write))
		return b.Commit(ctx, write)
	}}
	require.ErrorIs(t, twice.Step(t.Context(), d), event.ErrCursorMoved)
	require.NoError(t, twice.Step(t.Context(), d))
	require.Equal(t, 1, writes)
}
