package idempotent

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/ident"
	"orderd/internal/kv"
	"orderd/internal/tracing"
)

const (
	markPrefix = "doing "
	markTTL    = 15 * time.Second
	// Larger answers are replayed from the database alone.
	cachedBytesMax = 64 << 10

	releaseMark = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end return 0`
)

// cache holds, per key, a "doing" mark and then the answer. When Redis fails it simply knows nothing.
type cache struct {
	database string
	ttl      time.Duration
	redis    *kv.Client
}

// mark is one request's claim on a key. With Redis down it is neither ours nor a twin's.
type mark struct {
	key, value       string
	ours, heldByTwin bool
}

// claim returns the cached answer, or else sets the mark. It waits a while for a twin's mark.
func (c *cache) claim(ctx context.Context, r Request, wait time.Duration) (*record, mark) {
	m := mark{key: "idempotent:result:" + ident.Derive("", c.database, r.Scope, r.Key), value: markPrefix + rand.Text()}
	_, span := tracing.Within(ctx, "Redis cache")
	defer span.End()
	deadline := time.Now().Add(wait)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		var reply *redis.StatusCmd
		c.redis.Share(func(ctx context.Context, p redis.Pipeliner) {
			reply = p.SetArgs(ctx, m.key, m.value, redis.SetArgs{Mode: "NX", Get: true, TTL: markTTL})
		})
		before, err := reply.Result()
		m.ours = errors.Is(err, redis.Nil) || before == m.value // the second, if the client resent
		m.heldByTwin = !m.ours && strings.HasPrefix(before, markPrefix)
		if !m.heldByTwin {
			return decode(before), m
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, m
		}
		time.Sleep(pause)
	}
}

// store does not wait: a repeat that gets there first finds the mark.
func (c *cache) store(m mark, stored record, now time.Time) {
	ttl := c.ttl - now.Sub(stored.CreatedAt)
	if ttl < time.Millisecond || len(stored.Response) > cachedBytesMax {
		c.release(m)
		return
	}
	value := strconv.Itoa(stored.Status) + " " + stored.RequestHash + " " + stored.Etag + " " + string(stored.Response)
	c.redis.Post(func(ctx context.Context, p redis.Pipeliner) { p.Set(ctx, m.key, value, ttl) })
}

func (c *cache) release(m mark) {
	c.redis.Post(func(ctx context.Context, p redis.Pipeliner) { p.Eval(ctx, releaseMark, []string{m.key}, m.value) })
}

func decode(value string) *record {
	parts := strings.SplitN(value, " ", 4)
	status, err := strconv.Atoi(parts[0])
	if err != nil || len(parts) != 4 {
		return nil
	}
	return &record{Status: status, RequestHash: parts[1], Etag: parts[2], Response: []byte(parts[3])}
}
