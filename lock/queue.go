package lock

// Waiters are served in order of arrival. Each polls with a ticket, and the lowest ticket goes next.

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// patience is how long the queue keeps the place of a waiter that has gone silent.
	patience = 2 * time.Second
	pollMin  = 5 * time.Millisecond
	pollMax  = 200 * time.Millisecond
)

// acquireScript takes the lock if it is the owner's turn. Otherwise it keeps the owner's place in the
// queue for patience milliseconds. It returns {lease left, fencing number, ticket, waiters ahead}.
var acquireScript = redis.NewScript(preludeLua + leaseLua + `
local lease, patience = tonumber(ARGV[2]), tonumber(ARGV[3])
local attempt, ticket = tonumber(ARGV[4]), tonumber(ARGV[5])

local latest = tonumber(redis.call('GET', lastAct) or 0)
if not latest or attempt < latest then return {0, 0, ticket, 0} end -- A later call arrived first.
if attempt == latest and leaseLeft() > 0 then return {leaseLeft(), lastFence(), ticket, 0} end
redis.call('SET', lastAct, attempt, 'PX', digits(lease + MINUTE))

-- A new attempt means that the last one won no majority. What it did win goes to whoever is first.
endLease()

for _, dead in ipairs(redis.call('ZRANGEBYSCORE', alive, '-inf', digits(now))) do leaveQueue(dead) end

if ticket == 0 then
  local last = redis.call('ZRANGE', queue, -1, -1, 'WITHSCORES')[2] or 0
  ticket = tonumber(redis.call('ZSCORE', queue, owner) or math.max(micros, tonumber(last) + 1))
end
redis.call('ZADD', queue, digits(ticket), owner)
local ahead = redis.call('ZRANK', queue, owner)

local function mayEnter()
  if not isReader(owner) then return kind() == 'none' and ahead == 0 end
  if kind() ~= 'none' and kind() ~= 'zset' then return false end
  for _, waiter in ipairs(redis.call('ZRANGE', queue, 0, ahead)) do
    if not isReader(waiter) then return false end
  end
  return true
end

if mayEnter() then
  leaveQueue(owner)
  startLease(lease)
  -- The clock keeps the numbers growing when the counter has been lost.
  local number = math.max(lastFence() + 1, micros)
  redis.call('SET', fence, digits(number), 'PX', DAY)
  return {lease, number, ticket, 0}
end

if patience == 0 then
  leaveQueue(owner)
else
  redis.call('ZADD', alive, digits(now + patience), owner)
  redis.call('PEXPIRE', alive, MINUTE)
  redis.call('PEXPIRE', queue, MINUTE)
end
return {0, 0, ticket, ahead}`)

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
			go h.release(ctx) // The caller need not sit through a second time-out.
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
		if !time.Now().Before(deadline) {
			return err
		}
		// An outage is reported at once, unless there is a place in the queue to lose.
		if attempt == 1 && errors.Is(err, ErrUnavailable) {
			return err
		}
		// From now on every server gets the same ticket, so their queues agree on who is first.
		if ticket == 0 {
			ticket = v.ticket
		}
		// A waiter polls less often the further back it stands, and the longer it has waited.
		pause := pollMin*time.Duration(1+v.ahead) + time.Since(start)/50
		sleep(ctx, min(pause, pollMax, time.Until(deadline)))
	}
	return context.Cause(ctx)
}

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
