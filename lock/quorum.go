package lock

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// callTimeout is longer than the kv client's own, so that the client notices a hung server.
	callTimeout = 2 * time.Second
	// stragglerWait is how long a release waits for the servers beyond the majority.
	stragglerWait = 100 * time.Millisecond
)

// vote collects the servers' replies to one script. One server is its own majority.
type vote struct {
	servers  int
	replies  chan reply
	yes, no  int
	failed   int
	firstErr error

	sent                 time.Time
	expires              time.Time // None of the leases that were confirmed ends before this.
	fence, ticket, ahead int64     // This is the highest that any server gave.
}

// ask runs a script on every server and returns as soon as the outcome is certain.
// The calls that are still under way go on, so that a slow server keeps up with the others.
func (l *Locker) ask(ctx context.Context, script *redis.Script, c claim, args ...any) *vote {
	v := &vote{servers: len(l.servers), replies: make(chan reply, len(l.servers)), sent: time.Now()}
	args = append([]any{c.Owner}, args...)
	for _, server := range l.servers {
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
			defer cancel()
			v.replies <- parseReply(script.Run(ctx, server, keys(c.Name, c.Owner), args...))
		}()
	}
	v.collect(ctx, callTimeout, func() bool { return v.won() || v.refused() || v.failed > v.minority() })
	return v
}

func (v *vote) collect(ctx context.Context, limit time.Duration, enough func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for v.yes+v.no+v.failed < v.servers && !enough() {
		select {
		case r := <-v.replies:
			v.count(r)
		case <-ctx.Done():
			v.firstErr = cmp.Or(v.firstErr, ctx.Err())
			return
		}
	}
}

func (v *vote) awaitStragglers(ctx context.Context) {
	v.collect(ctx, stragglerWait, func() bool { return false })
}

func (v *vote) count(r reply) {
	switch {
	case r.err != nil:
		v.failed++
		v.firstErr = cmp.Or(v.firstErr, r.err)
	case r.held > 0:
		v.yes++
		if end := v.sent.Add(time.Duration(r.held) * time.Millisecond); v.yes == 1 || end.Before(v.expires) {
			v.expires = end
		}
	default:
		v.no++
	}
	v.fence, v.ticket, v.ahead = max(v.fence, r.fence), max(v.ticket, r.ticket), max(v.ahead, r.ahead)
}

func (v *vote) majority() int { return v.servers/2 + 1 }
func (v *vote) minority() int { return v.servers - v.majority() }
func (v *vote) won() bool     { return v.yes >= v.majority() }

// refused reports that no majority is possible, whatever the silent servers would say.
func (v *vote) refused() bool { return v.no > v.minority() }

// err is nil for a vote that was won, and otherwise refusal or ErrUnavailable.
func (v *vote) err(refusal error) error {
	switch {
	case v.won():
		return nil
	case v.refused() || v.yes+v.no >= v.majority():
		return refusal
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, v.firstErr)
	}
}
