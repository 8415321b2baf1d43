package lock

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFirstComeFirstServed(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		first := f.enter(Request{Shared: true})
		f.awaitHeld()
		// Each reader could join the first at once, if it did not have to follow a writer.
		shared := []bool{false, true, false, false, true}
		served := make(chan int, len(shared))
		var waiters sync.WaitGroup
		for i := range shared {
			waiters.Go(func() {
				assert.NoError(t, f.do(t.Context(), Request{Wait: long, Shared: shared[i]}, func(context.Context, Grant) error {
					served <- i
					return nil
				}))
			})
			f.awaitWaiters(i + 1)
		}
		assert.ErrorIs(t, f.try(Request{Shared: true}), ErrBusy)
		require.NoError(t, first.release())
		waiters.Wait()
		require.Len(t, served, len(shared))
		for i := range shared {
			assert.Equal(t, i, <-served)
		}
	})
}

func TestTryDoesNotJumpTheQueue(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	h := f.enter(Request{})
	f.run(acquireScript, "w:waiter", long.Milliseconds(), long.Milliseconds(), 1, 0)
	require.NoError(t, h.release())
	assert.ErrorIs(t, f.try(Request{}), ErrBusy)
	assert.ErrorIs(t, f.try(Request{Shared: true}), ErrBusy)
}

func TestDeadWaiterDoesNotBlockTheQueue(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	h := f.enter(Request{})
	f.run(acquireScript, "w:dead", time.Hour.Milliseconds(), patience.Milliseconds(), 1, 0)
	require.NoError(t, h.release())
	assert.NoError(t, f.try(Request{Wait: long}))
}

func TestWaitIsBounded(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		f.enter(Request{})
		f.awaitHeld()
		const wait = 200 * time.Millisecond
		start := time.Now()
		assert.ErrorIs(t, f.try(Request{Wait: wait}), ErrBusy)
		assert.GreaterOrEqual(t, time.Since(start), wait)
		f.awaitWaiters(0)
	})
}

func TestCancelledWaiterLeavesTheQueue(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	h := f.enter(Request{})
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- f.do(ctx, Request{Wait: long}, nothing) }()
	f.awaitWaiters(1)
	cancel()
	assert.ErrorIs(t, <-result, context.Canceled)
	require.NoError(t, h.release())
	assert.NoError(t, f.try(Request{}))
}
