// Package limit counts events in a sliding window in Redis, so that all instances share the count.
package limit

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/ident"
)

// Each turn has its own id, so a script that is sent twice counts once.
var take = redis.NewScript(`
local time = redis.call('TIME')
local now, window = time[1] * 1000 + math.floor(time[2] / 1000), tonumber(ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', string.format('%d', now - window))
if redis.call('ZSCORE', KEYS[1], ARGV[3]) then return 0 end
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then
  return tonumber(redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]) + window - now
end
redis.call('ZADD', KEYS[1], string.format('%d', now), ARGV[3])
redis.call('PEXPIRE', KEYS[1], window)
return 0`)

// Window allows each subject Turns turns in any stretch of time of that Length.
type Window struct {
	Redis  redis.UniversalClient
	Name   string // It includes the database's id where deployments must not share it.
	Turns  int
	Length time.Duration
}

// Turn is the outcome of Take.
type Turn struct {
	// Wait is zero if the turn was granted, else the time until one is free.
	Wait    time.Duration
	key, id string
}

// Take counts a turn, unless the subject has had them all.
func (w Window) Take(ctx context.Context, subject string) (Turn, error) {
	turn := Turn{key: "limit:" + ident.Derive("", w.Name, subject), id: rand.Text()}
	wait, err := take.Run(ctx, w.Redis, []string{turn.key}, w.Length.Milliseconds(), w.Turns, turn.id).Int64()
	turn.Wait = time.Duration(wait) * time.Millisecond
	return turn, err
}

// Forgive uncounts a turn.
func (w Window) Forgive(ctx context.Context, turn Turn) error {
	return w.Redis.ZRem(ctx, turn.key, turn.id).Err()
}
