package wire

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"orderd/internal/platform/limit"
)

const (
	// A gateway that says "too many" is left alone for as long as it asks, within these bounds.
	pauseMin = 2 * time.Second
	pauseMax = time.Minute

	sharedTurnTimeout = time.Second
)

// Paced is a gateway whose background work takes turns.
type Paced interface{ Pacer() *Pacer }

// Pacer keeps background work under one gateway's rate limit. A job waits for its turn before it starts,
// and no call ever waits. So the wait uses none of a call's time, no refund counts as sent during it,
// and a buyer's call goes ahead of all jobs.
type Pacer struct {
	// line lets one job at a time wait for the next turn, so that they stay spaced out after a pause.
	line   *semaphore.Weighted
	local  *rate.Limiter
	shared *limit.Window // It is nil if this instance is paced alone.

	mu          sync.Mutex
	pausedUntil time.Time
}

// NewPacer checks the setting of how many background calls a second a gateway may get. 0 is no limit.
func NewPacer(setting string, perSecond int) (*Pacer, error) {
	if perSecond < 0 {
		return nil, fmt.Errorf("%s must be a number of calls a second, or 0 for no limit", setting)
	}
	pace := cmp.Or(rate.Limit(perSecond), rate.Inf)
	return &Pacer{line: semaphore.NewWeighted(1), local: rate.NewLimiter(pace, 1)}, nil
}

// Share makes all instances that use this Redis and name take their turns from one supply.
// It must be called before any job starts.
func (p *Pacer) Share(client redis.UniversalClient, name string) {
	if p.local.Limit() != rate.Inf {
		p.shared = &limit.Window{Redis: client, Name: name, Turns: int(p.local.Limit()), Length: time.Second}
	}
}

// callsKey holds, in the context of background work, the count of its calls.
type callsKey struct{}

// AwaitTurn returns when a job may start. Its calls must be made under the context that it is given.
func (p *Pacer) AwaitTurn(ctx context.Context) (context.Context, error) {
	if err := p.line.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.line.Release(1)
	for wait := p.untilTurn(ctx); wait > 0; wait = p.untilTurn(ctx) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
	return context.WithValue(ctx, callsKey{}, new(atomic.Int64)), nil
}

// untilTurn takes a turn and returns zero, or says how long to wait before asking again.
func (p *Pacer) untilTurn(ctx context.Context) time.Duration {
	if pause := p.pauseLeft(); pause > 0 {
		return pause
	}
	turn := p.local.Reserve()
	if wait := turn.Delay(); wait > 0 {
		turn.Cancel()
		return wait
	}
	if p.shared == nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, sharedTurnTimeout)
	defer cancel()
	sharedTurn, _ := p.shared.Take(ctx, "") // While Redis is down, each instance keeps the pace alone.
	return sharedTurn.Wait
}

func (p *Pacer) pauseLeft() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.pausedUntil)
}

// Pause starts no job for a while, because the gateway has said that it gets too many calls.
// asked is the wait that it named, or zero.
func (p *Pacer) Pause(asked time.Duration) {
	until := time.Now().Add(min(max(asked, pauseMin), pauseMax))
	p.mu.Lock()
	defer p.mu.Unlock()
	if until.After(p.pausedUntil) {
		p.pausedUntil = until
	}
}

// Watch returns a copy of the client whose calls the pacer knows of.
func (p *Pacer) Watch(client *http.Client) *http.Client {
	watched := *client
	watched.Transport = watchedTransport{p, cmp.Or(client.Transport, http.DefaultTransport)}
	return &watched
}

type watchedTransport struct {
	pacer *Pacer
	next  http.RoundTripper
}

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A job's turn pays for its first call. Each further one delays the jobs that follow.
	if calls, background := request.Context().Value(callsKey{}).(*atomic.Int64); background && calls.Add(1) > 1 {
		t.pacer.local.Reserve()
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
		t.pacer.Pause(time.Duration(seconds) * time.Second)
	}
	return response, err
}
