// Package lock is the lock layer. It stops two instances from running one job at the same time. The
// holder writes its own random name into a Redis key that expires: a lease, so a holder that dies blocks
// nobody for long. Only the owner can renew or delete that key, and a watchdog renews it while the job runs.
//
// It cannot stop a holder that is paused past its lease and wakes up beside the next one, and it does not
// remember that a job has run. The database stands behind it: guard the job's result with a unique index,
// a version, or the grant's fencing number.
//
// Give [New] your go-redis client, or three or more for Redlock, and [Locker.Do] the job:
//
//	err := lock.New(client).Do(ctx, lock.Request{Names: []string{"report"}}, func(ctx context.Context, g lock.Grant) error {
//		return report(ctx, g.Fence) // ctx is cancelled if the lease is lost.
//	})
package lock

// This file is the lease. Locker.Do is in locker.go, waiting in turn in queue.go, nested calls in
// reentry.go, and Redlock in quorum.go.

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// leaseLua is part of every script. A reader is a shared holder, whose lease is its score in a sorted set.
const leaseLua = `
-- The lease. acquireScript starts one when the lock is free and it is the owner's turn.
local function startLease(lease)
  if isReader(owner) then
    redis.call('ZADD', lock, digits(now + lease), owner)
    redis.call('PEXPIRE', lock, digits(math.max(lease, redis.call('PTTL', lock))))
  else
    redis.call('SET', lock, owner, 'PX', digits(lease))
  end
end

-- The owner check. It returns the milliseconds left of this owner's lease, and 0 for anybody else.
local function leaseLeft()
  if kind() == 'string' and redis.call('GET', lock) == owner then
    return redis.call('PTTL', lock)
  elseif kind() == 'zset' then
    return tonumber(redis.call('ZSCORE', lock, owner) or now) - now
  end
  return 0
end

-- Without the check, a holder whose lease has run out would delete the next holder's lock.
local function endLease()
  if leaseLeft() == 0 then return false end
  if isReader(owner) then redis.call('ZREM', lock, owner) else redis.call('DEL', lock) end
  return true
end
`

// confirmScript renews the owner's lease, unless the new lease is 0, and puts later fencing numbers above
// the given one. It never creates a lock, so a renewal that arrives late does no harm. It returns {lease left}.
var confirmScript = redis.NewScript(preludeLua + leaseLua + `
local lease, number = tonumber(ARGV[2]), tonumber(ARGV[3])
if leaseLeft() == 0 then return {0} end
if lease > 0 then
  startLease(lease)
  redis.call('PEXPIRE', lastAct, digits(lease + MINUTE))
end
if number > lastFence() then redis.call('SET', fence, digits(number), 'PX', DAY) end
return {leaseLeft()}`)

// releaseScript ends the owner's lease or its wait. It returns {1} if the owner held the lock until now,
// and remembers that, so that a release which is sent twice is not taken for a lost lease.
var releaseScript = redis.NewScript(preludeLua + leaseLua + `
leaveQueue(owner)
local held = endLease() or redis.call('GET', lastAct) == 'released'
redis.call('SET', lastAct, held and 'released' or 'left', 'PX', MINUTE)
return {held and 1 or 0}`)

// hold is one call's lease on one name.
type hold struct {
	claim
	locker *Locker
	// borrowed marks a re-entry. The outer call renews and releases, and this one only checks.
	borrowed bool
	expires  time.Time
}

// watch is the watchdog. It renews the lease until stop is called, and calls lose when the lease is gone
// or no longer certain. A cancelled ctx does not end it, since the holder may still be winding up.
func (h *hold) watch(ctx context.Context, lose context.CancelCauseFunc) (stop func()) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	lost := func() { lose(h.wrap(ErrLost)) }
	interval := h.Lease / 3
	if h.borrowed {
		interval = h.Lease / 10 // The outer call's renewals must be seen in time.
	}

	// The alarm is a timer of its own, so a renewal that hangs cannot delay it.
	alarm := time.AfterFunc(h.trustLeft(h.expires), lost)
	go func() {
		defer alarm.Stop()
		pause := min(interval, h.trustLeft(h.expires)/2)
		for sleep(ctx, pause) {
			renewal := h.confirm(ctx, 0)
			switch {
			case renewal.won():
				alarm.Reset(h.trustLeft(renewal.expires))
				pause = interval - time.Since(renewal.sent)
			case renewal.refused():
				lost()
				return
			default:
				pause = h.Lease / 20 // Redis did not answer. Try again soon, while the alarm runs on.
			}
		}
	}()
	return stop
}

// trustLeft is how much longer a lease that ends at expires may be relied on.
// The last quarter is kept for clock drift and for the holder to stop.
func (h *hold) trustLeft(expires time.Time) time.Duration { return time.Until(expires) - h.Lease/4 }

// confirm checks the lease, renews it unless it is borrowed, and puts later grants above fence.
func (h *hold) confirm(ctx context.Context, fence int64) *vote {
	renewal := h.Lease
	if h.borrowed {
		renewal = 0
	}
	return h.locker.ask(ctx, confirmScript, h.claim, renewal.Milliseconds(), fence)
}

// release ends the lease, and reports whether it was gone already. If Redis does not answer, the lease
// runs out by itself.
func (h *hold) release(ctx context.Context) (lost bool) {
	if h.borrowed {
		return false
	}
	ctx = context.WithoutCancel(ctx)
	v := h.locker.ask(ctx, releaseScript, h.claim)
	v.awaitStragglers(ctx) // The process may be about to exit.
	return v.refused()
}
