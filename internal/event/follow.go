package event

// Each follower runs as a task of its own, so that a slow one holds up no other. They share the rest: one
// task watches the feed's end, and one keeps all leases. So a follower that has nothing to do sends no SQL.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

const (
	// watchEvery is how soon an instance sees the events that another has numbered.
	watchEvery = 200 * time.Millisecond
	// sharedFor is short, because an erasure may rewrite an event that has been read.
	sharedFor    = 200 * time.Millisecond
	batchTimeout = time.Minute
)

// Follow runs the followers whose leases this instance gets, until ctx ends. It asks list for them twice a second.
func Follow(ctx context.Context, d *db.DB, log *slog.Logger, list func(context.Context) ([]Follower, error)) {
	owner := rand.Text()
	numbered := job.NewWakeup()
	d.Listen(TopicNumbered, func(context.Context, db.Subject) { numbered.Send() })

	for ctx.Err() == nil {
		s := &session{db: d, log: log, owner: owner, list: list}
		s.ctx, s.cancel = context.WithCancel(ctx)
		s.end.Store(&Cursor{})
		s.tasks.Go(func() {
			job.Task{Name: "keep the followers' leases", Every: leasesEvery, Do: s.keepLeases}.Run(s.ctx, log)
		})
		job.Task{Name: "watch the feed", Every: watchEvery, Wakeup: numbered, Do: s.watch}.Run(s.ctx, log)
		s.tasks.Wait()
		s.release()
	}
}

// session is the followers' progress in one history of the database. If that is lost, as in a failover,
// so is the session, and the next one starts from the cursors that the database has.
type session struct {
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	db     *db.DB
	log    *slog.Logger
	owner  string
	list   func(context.Context) ([]Follower, error)

	end     atomic.Pointer[Cursor] // No follower reads past this.
	running sync.Map               // This maps each name to its *run.
	savedAt time.Time

	sharing  sync.Mutex
	shared   []Entry // These are the events that were last read with their data.
	sharedAt time.Time
}

// run is a follower whose lease this instance holds.
type run struct {
	Follower
	seq    atomic.Int64
	wakeup job.Wakeup
	stop   context.CancelFunc
}

func (s *session) runs(yield func(*run) bool) {
	s.running.Range(func(_, r any) bool { return yield(r.(*run)) })
}

func (s *session) watch(ctx context.Context) error {
	known := *s.end.Load()
	end, err := End(s.db.Read(ctx))
	if err != nil || end == known {
		return err
	}
	err = known.Check(s.db.Read(ctx))
	if errors.Is(err, ErrCursorLost) {
		s.log.Warn("the followers go back to their stored cursors", "error", err)
		s.cancel()
	}
	if err != nil {
		return err
	}
	s.end.Store(&end)
	for r := range s.runs {
		r.wakeup.Send()
	}
	return nil
}

func (s *session) start(f Follower, seq int64) {
	ctx, stop := context.WithCancel(s.ctx)
	r := &run{Follower: f, stop: stop}
	r.seq.Store(seq)
	if f.Every == 0 {
		r.wakeup = job.NewWakeup()
	}
	s.running.Store(f.Name, r)
	task := job.Task{
		Name:    "follow the feed for " + f.Name,
		Every:   cmp.Or(f.Every, watchEvery),
		Timeout: batchTimeout,
		Wakeup:  r.wakeup,
		Do:      func(ctx context.Context) error { return s.step(ctx, r) },
	}
	s.tasks.Go(func() { task.Run(ctx, s.log) })
}

// step hands a follower its next batch. It returns job.ErrMore if there may be another.
func (s *session) step(ctx context.Context, r *run) error {
	from, end := r.seq.Load(), s.end.Load().Seq
	if from >= end {
		return nil
	}
	entries, err := s.read(ctx, r.Follower, from)
	if err != nil {
		return err
	}
	entries = entries[:min(len(entries), r.EventsMax, int(end-from))]
	reached, err := r.handle(ctx, s.db, from, entries)
	if errors.Is(err, job.ErrNotYet) {
		return nil
	}
	if errors.Is(err, ErrCursorMoved) {
		reached, err = Position(s.db.Read(ctx), r.Name)
	}
	if err != nil {
		return err
	}
	r.seq.Store(reached)
	if from < reached && reached < end {
		return job.ErrMore
	}
	return nil
}

// read lets the followers that need data, and that are level with each other, share one query.
func (s *session) read(ctx context.Context, f Follower, from int64) ([]Entry, error) {
	if !f.NeedsData {
		return f.read(s.db.Read(ctx), from)
	}
	s.sharing.Lock()
	defer s.sharing.Unlock()
	for i, e := range s.shared {
		if e.Seq == from+1 && time.Since(s.sharedAt) < sharedFor {
			return s.shared[i:], nil
		}
	}
	entries, err := f.read(s.db.Read(ctx), from)
	s.shared, s.sharedAt = entries, time.Now()
	return entries, err
}
