package job

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"orderd/internal/platform/errs"
)

const (
	roundTimeout = 10 * time.Second
	// roundGap lets work pile up under load, so that each round does more for its one commit.
	roundGap       = 20 * time.Millisecond
	complaintEvery = 10 * time.Second
	sweepWorkers   = 32
	sweepTimeout   = 2 * time.Second
)

// ErrMore is how a task says that it stopped at its limit of rows, and wants another round at once.
var ErrMore = errors.New("there is more to do")

// Wakeup cuts a task's wait short.
type Wakeup chan struct{}

// NewWakeup returns one that remembers a Send while its task is busy.
func NewWakeup() Wakeup { return make(Wakeup, 1) }

// Send never blocks. On a nil Wakeup it does nothing.
func (w Wakeup) Send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Task is work that looks for its own subjects, round after round. Every instance runs it.
type Task struct {
	Name    string
	Every   time.Duration
	Timeout time.Duration // It bounds one round, and is 10 s unless set.
	Wakeup  Wakeup
	Do      func(context.Context) error
}

// Run starts with a round, and returns when ctx ends.
func (t Task) Run(ctx context.Context, log *slog.Logger) {
	var complained time.Time
	for {
		round, cancel := context.WithTimeout(ctx, cmp.Or(t.Timeout, roundTimeout))
		err := errs.CatchPanic(func() error { return t.Do(round) })
		cancel()
		if errors.Is(err, ErrMore) && ctx.Err() == nil {
			continue
		}
		if err != nil && ctx.Err() == nil && time.Since(complained) > complaintEvery {
			complained = time.Now()
			log.Warn("a background task failed and will be tried again", "task", t.Name, "error", err)
		}
		if !sleep(ctx, roundGap) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-t.Wakeup:
		case <-time.After(t.Every):
		}
	}
}

// Sweep handles the rows that a task found, side by side, so that one that is locked or failing
// holds up no other. It returns ErrMore if all went well and the query was cut at its limit.
func Sweep[Row any](ctx context.Context, rows []Row, limit int, handle func(context.Context, Row) error) error {
	var workers errgroup.Group
	workers.SetLimit(sweepWorkers)
	for _, row := range rows {
		workers.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
			defer cancel()
			return errs.CatchPanic(func() error { return handle(ctx, row) })
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if len(rows) < limit {
		return nil
	}
	return ErrMore
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
