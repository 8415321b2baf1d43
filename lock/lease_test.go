package lock

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// network stands between a client and its server, to delay, repeat or hang calls.
type network func(cmd redis.Cmder, send func() error) error

func (network) DialHook(next redis.DialHook) redis.DialHook { return next }

func (network) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (n network) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return n(cmd, func() error { return next(ctx, cmd) })
	}
}

// hangable returns a switch that makes the server's calls hang, deaf even to their contexts.
func hangable(t *testing.T, server redis.UniversalClient) *atomic.Bool {
	var hung atomic.Bool
	server.AddHook(network(func(_ redis.Cmder, send func() error) error {
		if hung.Load() {
			<-t.Context().Done()
			return t.Context().Err()
		}
		return send()
	}))
	return &hung
}

func TestWatchdogOutlastsTheLease(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		other := Request{Names: []string{f.name + "-shared"}}
		writer := f.enter(Request{Lease: shortLease})
		reader := f.enter(Request{Names: other.Names, Lease: shortLease, Shared: true})
		time.Sleep(shortLease * 5 / 4)
		assert.ErrorIs(t, f.try(Request{}), ErrBusy)
		assert.ErrorIs(t, f.try(other), ErrBusy)
		assert.NoError(t, writer.release())
		assert.NoError(t, reader.release())
	})
}

func TestLockIsKeptWhileACancelledHolderWindsUp(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.NoError(t, f.do(ctx, Request{Lease: shortLease}, func(context.Context, Grant) error {
		cancel()
		time.Sleep(shortLease * 5 / 4)
		assert.ErrorIs(t, f.try(Request{}), ErrBusy)
		return nil
	}))
	assert.NoError(t, f.try(Request{}))
}

func TestDeadHoldersLeaseRunsOut(t *testing.T) {
	t.Parallel()
	for _, owner := range []string{"w:dead", "r:dead"} {
		f := onSharedRedis(t)
		require.Positive(t, f.run(acquireScript, owner, 300, 0, 1, 0).held)
		assert.NoError(t, f.try(Request{Wait: long}))
	}
}

func TestLiveReaderDoesNotKeepADeadOneAlive(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	live := f.enter(Request{Shared: true, Lease: time.Hour})
	require.Positive(t, f.run(acquireScript, "r:dead", 300, 0, 1, 0).held)
	assert.Greater(t, f.servers[0].PTTL(t.Context(), f.key()).Val(), time.Minute, "nor does it shorten the other's lease")
	require.NoError(t, live.release())
	assert.NoError(t, f.try(Request{Wait: long}))
}

func TestHolderLearnsOfATakeoverAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	h := f.enter(Request{Lease: shortLease})
	require.NoError(t, f.servers[0].Set(t.Context(), f.key(), "another", long).Err())
	f.awaitLoss(h)
	assert.ErrorIs(t, h.release(), ErrLost)
	assert.Equal(t, "another", f.servers[0].Get(t.Context(), f.key()).Val())
}

func TestLossBetweenRenewalsIsReported(t *testing.T) {
	t.Parallel()
	f, failure := onSharedRedis(t), errors.New("failed")
	err := f.do(t.Context(), Request{}, func(ctx context.Context, _ Grant) error {
		require.NoError(t, f.servers[0].Del(ctx, f.key()).Err())
		return failure
	})
	assert.ErrorIs(t, err, ErrLost)
	assert.ErrorIs(t, err, failure)
}

func TestHolderIsToldBeforeTheLeaseEndsWhenRedisHangs(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	hung := hangable(t, f.servers[0])
	h := f.enter(Request{Lease: 2 * shortLease})
	hung.Store(true)
	f.awaitLoss(h)
	rival := onURLs(t, f.urls...)
	assert.ErrorIs(t, rival.try(Request{Names: []string{f.name}}), ErrBusy)
	hung.Store(false)
	assert.ErrorIs(t, h.release(), ErrLost)
}

func TestFailedRenewalIsRetried(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	var failures atomic.Int32
	f.servers[0].AddHook(network(func(cmd redis.Cmder, send func() error) error {
		if isCallOf(cmd, confirmScript) && failures.Add(1) == 1 {
			return redis.ErrPoolTimeout
		}
		return send()
	}))
	h := f.enter(Request{Lease: 2 * shortLease})
	assert.True(t, sleep(h.ctx, 2*shortLease))
	assert.NoError(t, h.release())
}

func isCallOf(cmd redis.Cmder, script *redis.Script) bool {
	return cmd.Name() == "evalsha" && cmd.Args()[1] == script.Hash()
}

func TestRenewalThatArrivesAfterTheUnlockLeavesTheLockFree(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		f := onSharedRedis(t)
		require.NoError(t, confirmScript.Load(t.Context(), f.servers[0]).Err())
		renewing, unlocked, renewed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
		announce := sync.OnceFunc(func() { close(renewing) })
		f.servers[0].AddHook(network(func(cmd redis.Cmder, send func() error) error {
			if !isCallOf(cmd, confirmScript) {
				return send()
			}
			announce()
			<-unlocked
			err := send()
			renewed <- err
			return err
		}))
		h := f.enter(Request{Lease: shortLease, Shared: shared})
		<-renewing
		require.NoError(t, h.release())
		close(unlocked)
		require.NoError(t, <-renewed)
		assert.Zero(t, f.servers[0].Exists(t.Context(), f.key()).Val())
		assert.NoError(t, f.try(Request{}))
	}
}
