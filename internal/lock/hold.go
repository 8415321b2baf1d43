package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"orderd/internal/platform/errs"
)

const (
	// patience is how long the queue keeps the place of a waiter that has gone silent.
	patience = 2 * time.Second
	pollMin  = 5 * time.Millisecond
	pollMax  = 200 * time.Millisecond
)

// hold is one call's use of one name.
type hold struct {
	claim
	locker *Locker
	// borrowed marks a re-entry: the outer call renews and releases, and this one only looks on.
	borrowed bool
	expires  time.Time
}

// acquire waits in the name's queue until the deadline. It tries at least once.
func (l *Locker) acquire(ctx context.Context, name string, r Request, deadline time.Time) (*hold, error) {
	mode := "w:"
	if r.Shared {
		mode = "r:"
	}
	h := &hold{locker: l, claim: claim{Name: name, Owner: mode + rand.Text(), Shared: r.Shared, Lease: r.Lease}}
	if err := h.awaitTurn(ctx, deadline); err != nil {
		// Leave the queue, and give back what a minority granted or a lost reply hid.
		if errors.Is(err, ErrUnavailable) {
			go h.release(ctx) // not worth a second time-out
		} else {
			h.release(ctx)
		}
		return nil, err
	}
	return h, nil
}

func (h *hold) awaitTurn(ctx context.Context, deadline time.Time) error {
	start, ticket := time.Now(), int64(0)
	for attempt := 1; ctx.Err() == nil; attempt++ {
		keepPlace := patience
		if !time.Now().Before(deadline) {
			keepPlace = 0
		}
		v := h.locker.ask(ctx, acquireScript, h.claim, h.Lease.Milliseconds(), keepPlace.Milliseconds(), attempt, ticket)
		if ctx.Err() != nil {
			break
		}
		err := v.err(ErrBusy)
		if err == nil {
			h.Fence, h.expires = v.fence, v.expires
			return nil
		}
		// An outage is reported at once, unless there is a place in the queue to lose.
		if !time.Now().Before(deadline) || attempt == 1 && errors.Is(err, ErrUnavailable) {
			return err
		}
		// From now on every server gets the same ticket, so their queues agree on who is first.
		if ticket == 0 {
			ticket = v.ticket
		}
		sleep(ctx, min(pollMin*time.Duration(1+v.ahead)+time.Since(start)/50, pollMax, time.Until(deadline)))
	}
	return context.Cause(ctx)
}

// borrow re-enters an outer call's claim. It returns ErrLost if that claim has ended.
func (l *Locker) borrow(ctx context.Context, outer claim, r Request) (*hold, error) {
	h := &hold{locker: l, claim: outer, borrowed: true}
	v := h.confirm(ctx, 0)
	if err := v.err(ErrLost); err != nil {
		return nil, err
	}
	if outer.Shared && !r.Shared {
		return nil, errs.Invalid("a shared hold cannot become exclusive")
	}
	h.expires = v.expires
	return h, nil
}

// confirm checks the hold, renews it unless it is borrowed, and puts later grants above fence.
func (h *hold) confirm(ctx context.Context, fence int64) *vote {
	renewal := h.Lease
	if h.borrowed {
		renewal = 0
	}
	return h.locker.ask(ctx, confirmScript, h.claim, renewal.Milliseconds(), fence)
}

// trustLeft is how much longer a lease that ends at expires may be relied on.
// The last quarter is kept for clock drift and for the holder to stop.
func (h *hold) trustLeft(expires time.Time) time.Duration { return time.Until(expires) - h.Lease/4 }

// watch is the watchdog. It calls lose when the hold is gone or no longer certain, and runs until
// stop is called. A cancelled ctx does not end it, since the holder may still be winding up.
func (h *hold) watch(ctx context.Context, lose context.CancelCauseFunc) (stop func()) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	lost := func() { lose(h.wrap(ErrLost)) }
	retry, interval := h.Lease/20, h.Lease/3
	if h.borrowed {
		interval = h.Lease / 10 // the outer call's renewals must be seen in time
	}
	// The alarm is a timer of its own, so a call that hangs cannot delay it.
	alarm := time.AfterFunc(h.trustLeft(h.expires), lost)
	go func() {
		defer alarm.Stop()
		for pause := min(interval, h.trustLeft(h.expires)/2); sleep(ctx, pause); {
			switch v := h.confirm(ctx, 0); {
			case v.won():
				alarm.Reset(h.trustLeft(v.expires))
				pause = interval - time.Since(v.sent)
			case v.refused():
				lost()
				return
			default:
				pause = retry
			}
		}
	}()
	return stop
}

// release reports whether the hold turned out to be gone already. If Redis does not answer,
// the lease frees the lock.
func (h *hold) release(ctx context.Context) (lost bool) {
	if h.borrowed {
		return false
	}
	ctx = context.WithoutCancel(ctx)
	v := h.locker.ask(ctx, releaseScript, h.claim)
	v.awaitStragglers(ctx) // the process may be about to exit
	return v.refused()
}

func (c claim) wrap(err error) error { return fmt.Errorf("lock %q: %w", c.Name, err) }

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
