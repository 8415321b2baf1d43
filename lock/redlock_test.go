package lock

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedlockHoldsWithOneDownAndRefusesWithTwo(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 3)
	h := f.enter(Request{Lease: shortLease})
	f.awaitHeld()

	f.stops[0]()
	assert.True(t, sleep(h.ctx, shortLease*5/4))
	assert.ErrorIs(t, f.try(Request{}), ErrBusy)
	require.NoError(t, h.release())
	h = f.enter(Request{Lease: shortLease})

	f.stops[1]()
	f.awaitLoss(h)
	assert.ErrorIs(t, h.release(), ErrLost)
	assert.ErrorIs(t, f.try(Request{Wait: time.Hour}), ErrUnavailable)
}

func TestOnlyServerDown(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 1)
	f.stops[0]()
	assert.ErrorIs(t, f.try(Request{Wait: time.Hour}), ErrUnavailable)
}

func TestMinorityGrantIsGivenBack(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 3)
	for _, server := range f.servers[:2] {
		require.NoError(t, server.Set(t.Context(), f.key(), "another", time.Hour).Err())
	}
	assert.ErrorIs(t, f.try(Request{Lease: time.Hour}), ErrBusy)
	assert.NoError(t, New(f.servers[2]).Do(t.Context(), Request{Names: []string{f.name}, Wait: long}, nothing))
}

func TestHungMinorityIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 3)
	hangable(t, f.servers[0]).Store(true)
	// Waiting for its time-out would use up this lease before the grant.
	assert.NoError(t, f.try(Request{Lease: callTimeout}))
}

func TestFenceGrowsAcrossMajorities(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 3)
	require.NoError(t, f.servers[0].Set(t.Context(), f.key()+":fence", farAhead, long).Err())
	last := farAhead
	for _, absent := range []int{2, 0, 1, 0} {
		g := onURLs(t, f.urls...)
		hangable(t, g.servers[absent]).Store(true)
		fence := g.fence(Request{Names: []string{f.name}})
		assert.Greater(t, fence, last)
		last = fence
	}
}

func TestQueuesInDifferentOrdersDoNotDeadlock(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 3)
	// Each waiter is the first to reach one server, and so wins that one and no majority.
	var arrived, waiters sync.WaitGroup
	arrived.Add(len(f.servers))
	for nearest := range f.servers {
		require.NoError(t, acquireScript.Load(t.Context(), f.servers[nearest]).Err())
		w := onURLs(t, f.urls...)
		var reached atomic.Bool
		for i, server := range w.servers {
			server.AddHook(network(func(cmd redis.Cmder, send func() error) error {
				switch {
				case !isCallOf(cmd, acquireScript):
				case i == nearest && !reached.Swap(true):
					defer arrived.Done()
				default:
					arrived.Wait()
				}
				return send()
			}))
		}
		waiters.Go(func() { assert.NoError(t, w.try(Request{Names: []string{f.name}, Wait: long, Lease: time.Hour})) })
	}
	waiters.Wait()
}
