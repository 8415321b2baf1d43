package kv

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// callTimeout covers go-redis's own retries, so it is all that a hung server can cost a request.
	// A URL's read_timeout can raise it.
	callTimeout = 1500 * time.Millisecond
	probePause  = 100 * time.Millisecond
)

// ErrDown is the answer to every command while Redis is known to be unreachable, or to refuse writes.
var ErrDown = errors.New("redis is down")

// breaker is a go-redis hook. Only its background probe, never a request, tries a server that is down.
type breaker struct {
	client  redis.UniversalClient
	log     *slog.Logger
	timeout time.Duration
	down    atomic.Bool
	alive   context.Context
	stop    context.CancelFunc
}

// exempt marks the probe's commands, and those that go-redis sends to set up a connection.
type exempt struct{}

func newBreaker(client redis.UniversalClient, timeout time.Duration, log *slog.Logger) *breaker {
	alive, stop := context.WithCancel(context.WithValue(context.Background(), exempt{}, true))
	return &breaker{client: client, log: log, timeout: timeout, alive: alive, stop: stop}
}

func (b *breaker) DialHook(next redis.DialHook) redis.DialHook { return next }

func (b *breaker) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return b.guard(ctx, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (b *breaker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := b.guard(ctx, func(ctx context.Context) error { return next(ctx, cmds) })
		if isOutage(err) {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
		}
		return err
	}
}

func (b *breaker) guard(ctx context.Context, call func(context.Context) error) error {
	if ctx.Value(exempt{}) != nil {
		return call(ctx)
	}
	if b.down.Load() {
		return ErrDown
	}
	limited, cancel := context.WithTimeout(context.WithValue(ctx, exempt{}, true), b.timeout)
	defer cancel()
	err := call(limited)
	if isOutage(err) && !gaveUp(ctx) && b.down.CompareAndSwap(false, true) {
		b.log.Warn("redis is down; the database carries on alone", "error", err)
		go b.probe(err)
	}
	return err
}

// gaveUp also reads the deadline, because a socket can time out just before its context does.
func gaveUp(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && !time.Now().Before(deadline)
}

// refusals start the replies of a server that answers, but cannot do orderd's work.
var refusals = []string{
	"NOAUTH", "WRONGPASS", "NOPERM", "OOM", "READONLY", "MISCONF", "NOREPLICAS", "MASTERDOWN", "CLUSTERDOWN", "LOADING", "BUSY ",
	"max number of clients", "DB index is out of range",
}

func isOutage(err error) bool {
	if errors.Is(err, errProbeFailed) {
		return true
	}
	if reply, answered := errors.AsType[redis.Error](err); answered {
		return slices.ContainsFunc(refusals, func(prefix string) bool { return redis.HasErrorPrefix(reply, prefix) })
	}
	return err != nil
}

// probe waits for Redis to be back, and logs each new reason that it gives for not being so.
func (b *breaker) probe(cause error) {
	for b.alive.Err() == nil {
		ctx, cancel := context.WithTimeout(b.alive, b.timeout)
		err := b.check(ctx)
		cancel()
		if err == nil {
			b.down.Store(false)
			b.log.Info("redis is back")
			return
		}
		if _, answered := errors.AsType[redis.Error](err); answered && err.Error() != cause.Error() {
			b.log.Warn("redis is still down", "error", err)
			cause = err
		}
		time.Sleep(probePause)
	}
}
