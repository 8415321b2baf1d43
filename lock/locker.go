package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/errs"
)

// DefaultLease is the lease of a Request that names none.
const DefaultLease = 30 * time.Second

const (
	minLease     = 100 * time.Millisecond
	maxLease     = 24 * time.Hour
	maxNames     = 64
	maxNameBytes = 512
)

var (
	// ErrBusy means that another held the lock, or was first in line, for the whole wait.
	ErrBusy = errors.New("held by another")
	// ErrUnavailable means that no majority of the servers answered.
	ErrUnavailable = errors.New("too few Redis servers answered")
	// ErrLost means that the lock was had, but is gone or could not be renewed in time.
	ErrLost = errors.New("the lease was lost")
)

// Request says which locks to take, and how.
type Request struct {
	Names  []string      // They are taken in sorted order, all or none.
	Wait   time.Duration // It is for all names together. Zero tries once.
	Lease  time.Duration // A dead holder blocks others this long. Zero is DefaultLease.
	Shared bool          // Other shared holders are admitted.
}

// Grant is what a holder knows of its locks.
type Grant struct {
	// Fence is higher than that of any earlier grant of any of the names. Pure re-entry keeps it.
	Fence int64
}

// Locker hands out locks. It is safe for concurrent use.
type Locker struct {
	servers []redis.UniversalClient
}

// New returns a Locker on one server or, for Redlock, on three or more independent ones.
func New(servers ...redis.UniversalClient) *Locker {
	if len(servers) == 0 {
		panic("lock: no Redis server")
	}
	return &Locker{servers: slices.Clone(servers)}
}

// Do runs fn while holding the locks, and releases them when fn returns or panics.
//
// If a lock is lost, fn's context is cancelled with ErrLost as its cause, and Do's error is ErrLost
// as well as whatever fn returned. A call with fn's context re-enters the locks that fn holds.
func (l *Locker) Do(ctx context.Context, r Request, fn func(ctx context.Context, g Grant) error) (err error) {
	r.Names = slices.Compact(slices.Sorted(slices.Values(r.Names)))
	r.Lease = cmp.Or(r.Lease, DefaultLease)
	if err := r.validate(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// A loss is recorded apart from ctx, whose cause is already set if the caller cancelled first.
	loss, recordLoss := context.WithCancelCause(context.Background())
	lose := func(cause error) {
		recordLoss(cause)
		cancel(cause)
	}
	defer func() {
		err = withLoss(err, context.Cause(loss))
		err = withLoss(err, context.Cause(ctx)) // An enclosing call may have lost its lock.
	}()

	claims := l.claimsIn(ctx)
	deadline := time.Now().Add(r.Wait)
	var holds []*hold
	for _, name := range r.Names {
		h, err := l.take(ctx, name, r, claims, deadline)
		if err != nil {
			return err
		}
		stop := h.watch(ctx, lose)
		defer func() {
			stop()
			if h.release(ctx) {
				lose(h.wrap(ErrLost))
			}
		}()
		holds = append(holds, h)
	}

	fence, err := l.agreeOnFence(ctx, holds)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, h := range holds {
		c := h.claim
		c.Fence = fence
		claims[c.Name] = c
	}
	return fn(context.WithValue(ctx, claimsKey{l}, claims), Grant{Fence: fence})
}

// take returns a hold on the name that has enough of its lease left to be relied on.
func (l *Locker) take(ctx context.Context, name string, r Request, claims map[string]claim, deadline time.Time) (*hold, error) {
	h, err := l.borrowOrAcquire(ctx, name, r, claims, deadline)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, claim{Name: name}.wrap(err)
	case h.trustLeft(h.expires) <= 0:
		h.release(ctx)
		return nil, h.wrap(fmt.Errorf("%w in time for a lease of %s", ErrUnavailable, h.Lease))
	}
	return h, nil
}

// borrowOrAcquire re-enters the name if an enclosing call still holds it, and otherwise queues for it.
func (l *Locker) borrowOrAcquire(ctx context.Context, name string, r Request, claims map[string]claim, deadline time.Time) (*hold, error) {
	if outer, nested := claims[name]; nested {
		h, err := l.borrow(ctx, outer, r)
		if !errors.Is(err, ErrLost) {
			return h, err
		}
	}
	return l.acquire(ctx, name, r, deadline)
}

// agreeOnFence picks the highest number that any server gave for any name, and stores it on a
// majority for each name. Every later majority overlaps that one, and so counts on from there.
func (l *Locker) agreeOnFence(ctx context.Context, holds []*hold) (fence int64, err error) {
	for _, h := range holds {
		fence = max(fence, h.Fence)
	}
	for _, h := range holds {
		if stored := h.Fence == fence && (len(l.servers) == 1 || h.borrowed); stored {
			continue
		}
		if err := h.confirm(ctx, fence).err(ErrLost); err != nil {
			return 0, cmp.Or(context.Cause(ctx), h.wrap(err))
		}
	}
	return fence, nil
}

// withLoss adds cause to err if it is a loss that err does not yet report.
func withLoss(err, cause error) error {
	switch {
	case !errors.Is(cause, ErrLost) || errors.Is(err, ErrLost):
		return err
	case err == nil:
		return cause
	default:
		return fmt.Errorf("%w: %w", cause, err)
	}
}

func (r Request) validate() error {
	switch {
	case len(r.Names) == 0 || len(r.Names) > maxNames:
		return errs.Invalid("a lock needs 1 to %d names", maxNames)
	case r.Wait < 0:
		return errs.Invalid("a lock's wait cannot be negative")
	case r.Lease < minLease || r.Lease > maxLease:
		return errs.Invalid("a lock's lease must be between %s and %s", minLease, maxLease)
	}
	for _, name := range r.Names {
		if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) {
			return errs.Invalid("a lock's name must be 1 to %d bytes of UTF-8", maxNameBytes)
		}
	}
	return nil
}
