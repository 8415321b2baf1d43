package lock

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/errs"
)

func TestExclusive(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		h := f.enter(Request{})
		f.awaitHeld()
		assert.InDelta(t, DefaultLease, f.servers[0].PTTL(t.Context(), f.key()).Val(), float64(DefaultLease/3))
		assert.ErrorIs(t, f.try(Request{}), ErrBusy)
		assert.ErrorIs(t, f.try(Request{Shared: true}), ErrBusy)
		assert.NoError(t, f.try(Request{Names: []string{f.name + "-other"}}))
		require.NoError(t, h.release())
		assert.Error(t, h.ctx.Err(), "the context ends with the hold")
		assert.Greater(t, f.fence(Request{}), h.Fence)
	})
}

func TestShared(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		first, second := f.enter(Request{Shared: true}), f.enter(Request{Shared: true})
		assert.Greater(t, second.Fence, first.Fence)
		require.NoError(t, first.release())
		assert.ErrorIs(t, f.try(Request{}), ErrBusy)
		require.NoError(t, second.release())
		assert.NoError(t, f.try(Request{}))
	})
}

func TestErrorAndPanicRelease(t *testing.T) {
	t.Parallel()
	f, failure := onSharedRedis(t), errors.New("failed")
	assert.Equal(t, failure, f.do(t.Context(), Request{}, func(context.Context, Grant) error { return failure }))
	assert.Panics(t, func() { _ = f.do(t.Context(), Request{}, func(context.Context, Grant) error { panic("oops") }) })
	assert.NoError(t, f.try(Request{}))
}

func TestReentry(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		outer := f.enter(Request{})
		for _, shared := range []bool{false, true} {
			require.NoError(t, f.do(outer.ctx, Request{Shared: shared}, func(ctx context.Context, g Grant) error {
				assert.Equal(t, outer.Fence, g.Fence)
				return f.do(ctx, Request{}, nothing)
			}))
			assert.ErrorIs(t, f.try(Request{Shared: true}), ErrBusy, "the outer hold stands")
		}

		extra := f.name + "-extra"
		require.NoError(t, f.do(outer.ctx, Request{Names: []string{f.name, extra}}, nothing))
		assert.NoError(t, f.try(Request{Names: []string{extra}}))
		assert.ErrorIs(t, f.try(Request{}), ErrBusy)
		assert.NoError(t, outer.release())
	})
}

func TestUpgradeIsRefused(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	reader := f.enter(Request{Shared: true})
	err := f.do(reader.ctx, Request{Wait: long}, nothing)
	assert.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
	assert.NoError(t, reader.release())
}

func TestEndedHoldIsNotReentered(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	old := f.enter(Request{})
	require.NoError(t, old.release())
	f.enter(Request{})
	assert.ErrorIs(t, f.do(context.WithoutCancel(old.ctx), Request{}, nothing), ErrBusy)
}

func TestInheritedHoldEndsWithItsOwner(t *testing.T) {
	t.Parallel()
	parent := onSharedRedis(t)
	outer := parent.enter(Request{Lease: shortLease})
	child := onURLs(t, parent.urls...)
	ctx, err := child.Inherit(t.Context(), parent.Export(outer.ctx))
	require.NoError(t, err)
	err = child.Do(ctx, Request{Names: []string{parent.name}}, func(ctx context.Context, g Grant) error {
		assert.Equal(t, outer.Fence, g.Fence)
		assert.True(t, sleep(ctx, shortLease), "it follows the owner's renewals")
		require.NoError(t, outer.release())
		child.awaitLoss(&holder{ctx: ctx})
		return nil
	})
	assert.ErrorIs(t, err, ErrLost)
}

func TestSeveralNamesAreAllOrNone(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	a, b := f.name+"a", f.name+"b"
	f.enter(Request{Names: []string{b}})
	assert.ErrorIs(t, f.try(Request{Names: []string{b, a}}), ErrBusy)
	assert.NoError(t, f.try(Request{Names: []string{a, a}}))
}

func TestOppositeOrdersDoNotDeadlock(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		a, b := f.name+"a", f.name+"b"
		var callers sync.WaitGroup
		for _, names := range [][]string{{a, b}, {b, a}} {
			callers.Go(func() {
				for range 10 {
					assert.NoError(t, f.try(Request{Names: names, Wait: long}))
				}
			})
		}
		callers.Wait()
	})
}

func TestFenceGrowsAfterFlush(t *testing.T) {
	t.Parallel()
	f := onOwnServers(t, 1)
	before := f.fence(Request{})
	require.NoError(t, f.servers[0].FlushAll(t.Context()).Err())
	assert.Greater(t, f.fence(Request{}), before)
}

// farAhead is a fencing number that no clock has reached.
const farAhead int64 = 8_000_000_000_000_001

func TestFenceGrowsForEachOfSeveralNames(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	other := f.name + "-other"
	require.NoError(t, f.servers[0].Set(t.Context(), f.key()+":fence", farAhead, long).Err())
	assert.Equal(t, farAhead+1, f.fence(Request{Names: []string{f.name, other}}))
	assert.Equal(t, farAhead+2, f.fence(Request{Names: []string{other}}))
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	tooMany := make([]string, maxNames+1)
	for i := range tooMany {
		tooMany[i] = f.name + strings.Repeat("x", i)
	}
	for name, r := range map[string]Request{
		"no name":        {Names: []string{}},
		"too many names": {Names: tooMany},
		"empty name":     {Names: []string{""}},
		"long name":      {Names: []string{strings.Repeat("x", maxNameBytes+1)}},
		"not UTF-8":      {Names: []string{"\xff"}},
		"negative wait":  {Wait: -time.Second},
		"short lease":    {Lease: time.Millisecond},
		"long lease":     {Lease: maxLease + 1},
	} {
		assert.Equal(t, errs.InvalidRequest, errs.CodeOf(f.try(r)), name)
	}
}
