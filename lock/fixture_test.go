package lock

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

const (
	long = 30 * time.Second // never reached by a test that passes
	// shortLease leaves a busy machine most of a second for each renewal.
	shortLease = 2 * time.Second
)

// fixture is a Locker, a name that no other test uses, and direct access to the servers.
type fixture struct {
	*Locker
	t     *testing.T
	name  string
	urls  []string
	stops []func()
}

func onSharedRedis(t *testing.T) *fixture { return onURLs(t, testenv.RedisURL(t)) }

func onOwnServers(t *testing.T, n int) *fixture {
	urls, stops := make([]string, n), make([]func(), n)
	for i := range n {
		urls[i], stops[i] = testenv.OwnRedis(t)
	}
	f := onURLs(t, urls...)
	f.stops = stops
	return f
}

func onURLs(t *testing.T, urls ...string) *fixture {
	var servers []redis.UniversalClient
	for _, url := range urls {
		servers = append(servers, testenv.Connect(t, url))
	}
	return &fixture{Locker: New(servers...), t: t, name: "test:" + rand.Text(), urls: urls}
}

// onEachTopology runs a test on one server and on Redlock.
func onEachTopology(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("one server", func(t *testing.T) { t.Parallel(); test(t, onSharedRedis(t)) })
	t.Run("redlock", func(t *testing.T) { t.Parallel(); test(t, onOwnServers(t, 3)) })
}

func nothing(context.Context, Grant) error { return nil }

func (f *fixture) key() string { return "lock:{" + f.name + "}" }

// do is Do on the fixture's name, unless r has names of its own.
func (f *fixture) do(ctx context.Context, r Request, fn func(context.Context, Grant) error) error {
	if r.Names == nil {
		r.Names = []string{f.name}
	}
	return f.Do(ctx, r, fn)
}

func (f *fixture) try(r Request) error { return f.do(f.t.Context(), r, nothing) }

// holder is a call of Do that stays inside fn until it is released.
type holder struct {
	Grant
	ctx     context.Context
	release func() error
}

func (f *fixture) enter(r Request) *holder {
	f.t.Helper()
	entered, leave, result := make(chan *holder), make(chan struct{}), make(chan error, 1)
	release := sync.OnceValue(func() error { close(leave); return <-result })
	go func() {
		result <- f.do(context.Background(), r, func(ctx context.Context, g Grant) error {
			entered <- &holder{Grant: g, ctx: ctx, release: release}
			<-leave
			return nil
		})
	}()
	select {
	case h := <-entered:
		f.t.Cleanup(func() { _ = release() })
		return h
	case err := <-result:
		require.FailNow(f.t, "the lock was not granted", "%v", err)
		return nil
	}
}

func (f *fixture) fence(r Request) int64 {
	f.t.Helper()
	h := f.enter(r)
	require.NoError(f.t, h.release())
	return h.Fence
}

func (f *fixture) awaitLoss(h *holder) {
	f.t.Helper()
	select {
	case <-h.ctx.Done():
		require.ErrorIs(f.t, context.Cause(h.ctx), ErrLost)
	case <-time.After(long):
		require.FailNow(f.t, "the holder was never told")
	}
}

// awaitEverywhere waits until a condition holds on all servers.
func (f *fixture) awaitEverywhere(holds func(redis.UniversalClient) bool) {
	f.t.Helper()
	for _, server := range f.servers {
		require.Eventually(f.t, func() bool { return holds(server) }, long, time.Millisecond)
	}
}

func (f *fixture) awaitHeld() {
	f.t.Helper()
	f.awaitEverywhere(func(s redis.UniversalClient) bool { return s.Exists(f.t.Context(), f.key()).Val() == 1 })
}

func (f *fixture) awaitWaiters(n int) {
	f.t.Helper()
	f.awaitEverywhere(func(s redis.UniversalClient) bool {
		return s.ZCard(f.t.Context(), f.key()+":queue").Val() == int64(n)
	})
}

// run sends one script to the first server, as a client that then does nothing more.
func (f *fixture) run(script *redis.Script, owner string, args ...any) reply {
	f.t.Helper()
	r := parseReply(script.Run(f.t.Context(), f.servers[0], keys(f.name, owner), append([]any{owner}, args...)...))
	require.NoError(f.t, r.err)
	return r
}
