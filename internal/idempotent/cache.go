package idempotent

// The cache layer answers a repeat from Redis, without any SQL. The first request sets a "doing" mark
// with SET NX, and replaces it with its answer. A duplicate that finds the mark waits for that answer.
//
// It proves nothing: Redis can be flushed, and the mark's owner can die. So a duplicate waits only a
// moment, and when Redis fails the cache simply knows nothing. The record layer stands behind it.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

const (
	markPrefix = "doing "
	markTTL    = 15 * time.Second
	// markWait is how long a duplicate trusts the mark.
	markWait = time.Second
	// recordWait is how long it then waits at the database, before it is told in_progress.
	recordWait = 4 * time.Second
	// Larger answers are replayed from the database alone.
	cachedBytesMax = 64 << 10
)

// releaseMark deletes a mark only for its owner, since a duplicate may have stored the answer meanwhile.
const releaseMark = `
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 0`

// replaceMark stores an answer only in place of the mark that was there before the answer was read.
const replaceMark = `
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 0`

// Pipeline sends commands to Redis, perhaps in one round trip with those of other requests.
type Pipeline interface {
	// Post does not wait. The channel closes when each command has its reply or its error.
	Post(commands func(context.Context, redis.Pipeliner)) <-chan struct{}
}

// Claim is what the cache knows of one request's key.
type Claim struct {
	key      Key
	redisKey string
	mark     string
	// generation is the cache's when the request began. What it read before a loss must not count after it.
	generation string
	found      string  // This was there instead: the mark of a request that was still running, or an answer.
	cached     *Record // This is the first answer, if Redis has it.
	duplicate  bool    // Another request with this key is still running.
	heard      bool    // Redis replied.
}

// Claim marks a key as being worked on, unless it has a mark or an answer already.
func (s *Store) Claim(ctx context.Context, key Key) Claim {
	if key.Name == "" || s.Redis == nil {
		return Claim{key: key}
	}
	claim := Claim{
		key:        key,
		redisKey:   s.redisKey(key),
		mark:       markPrefix + rand.Text(),
		generation: s.currentGeneration(),
	}
	return s.setMark(ctx, claim, markWait)
}

// AwaitFirst gives the first request more time, for work that cannot be made to wait at the database.
func (s *Store) AwaitFirst(ctx context.Context, claim Claim) {
	if claim.duplicate {
		s.setMark(ctx, claim, recordWait)
	}
}

// setMark tries until the key has no other request's mark, or the wait is over.
func (s *Store) setMark(ctx context.Context, claim Claim, wait time.Duration) Claim {
	deadline := time.Now().Add(wait)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		// SET key mark NX GET sets the mark if the key is free, and returns what was there.
		var reply *redis.StatusCmd
		replied := s.Redis.Post(func(ctx context.Context, p redis.Pipeliner) {
			reply = p.SetArgs(ctx, claim.redisKey, claim.mark, redis.SetArgs{Mode: "NX", Get: true, TTL: markTTL})
		})
		select {
		case <-replied:
		case <-ctx.Done():
			return claim
		}
		before, err := reply.Result()
		claim.heard = err == nil || errors.Is(err, redis.Nil)

		// The mark that is found can be our own, if the Redis client sent the command twice.
		claim.duplicate = strings.HasPrefix(before, markPrefix) && before != claim.mark
		if !claim.duplicate {
			claim.cached = decode(claim.generation, before)
			claim.found = before
			return claim
		}
		if time.Now().After(deadline) {
			claim.found = before
			return claim
		}
		time.Sleep(pause)
	}
}

// Answered reports whether the cache has the key's first answer.
func (c Claim) Answered() bool { return c.cached != nil }

// RedisReplied reports whether Redis could be asked. If it could not, even a recent repeat looks new.
func (c Claim) RedisReplied() bool { return c.heard }

// Duplicate reports whether another request with the key was still running when the wait for it ended.
func (c Claim) Duplicate() bool { return c.duplicate }

// Replay returns the cached answer, or refuses another request under the same key.
func (c Claim) Replay() (Answer, error) { return c.cached.replay(c.key, errs.LayerCache) }

// Bound shortens the time of a duplicate, which would otherwise wait as long as the first request runs.
func (c Claim) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if !c.duplicate {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, recordWait)
}

func (s *Store) redisKey(key Key) string {
	return "idempotent:result:" + ident.Derive("", s.Namespace(), key.Scope, key.Name)
}

// cache replaces the mark with the answer. It does not wait: a repeat that gets there first finds the mark.
// If the mark has gone it stores nothing, because an erasure may have removed it.
func (s *Store) cache(claim Claim, first Record) {
	ttl, worthCaching := s.lifeOf(first)
	if !worthCaching {
		s.release(claim)
		return
	}
	value := encode(claim.generation, first)
	s.post(func(ctx context.Context, p redis.Pipeliner) {
		s.witness(ctx, p, claim.key, first.CreatedAt)
		p.SetXX(ctx, claim.redisKey, value, ttl)
	})
}

// recache is cache for an answer that was read from the database. That may have been erased since, and
// another repeat may have set a new mark, so only the mark that this request saw will do.
func (s *Store) recache(claim Claim, first Record) {
	ttl, worthCaching := s.lifeOf(first)
	if !worthCaching {
		s.release(claim)
		return
	}
	seen := cmp.Or(claim.found, claim.mark)
	s.post(func(ctx context.Context, p redis.Pipeliner) {
		s.witness(ctx, p, claim.key, first.CreatedAt)
		p.Eval(ctx, replaceMark, []string{claim.redisKey}, seen, encode(claim.generation, first), ttl.Milliseconds())
	})
}

func (s *Store) lifeOf(r Record) (ttl time.Duration, worthCaching bool) {
	ttl = s.CacheTTL - s.Now().Sub(r.CreatedAt)
	return ttl, ttl >= time.Millisecond && len(r.Response) <= cachedBytesMax
}

func (s *Store) release(claim Claim) {
	s.post(func(ctx context.Context, p redis.Pipeliner) {
		p.Eval(ctx, releaseMark, []string{claim.redisKey}, claim.mark)
	})
}

func (s *Store) post(commands func(context.Context, redis.Pipeliner)) {
	if s.Redis != nil {
		s.Redis.Post(commands)
	}
}

// Evict removes keys from the cache, so that their next repeat is answered from the database. It removes
// marks too, which keeps a request that is still running from caching what it read earlier.
func (s *Store) Evict(ctx context.Context, keys []Key) error {
	if s.Redis == nil {
		return nil
	}
	var replies []*redis.IntCmd
	replied := s.Redis.Post(func(ctx context.Context, p redis.Pipeliner) {
		for _, key := range keys {
			replies = append(replies, p.Del(ctx, s.redisKey(key)))
		}
	})
	select {
	case <-replied:
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, reply := range replies {
		if reply.Err() != nil {
			return reply.Err()
		}
	}
	return nil
}

// encode writes an answer as its generation, its status, the request's hash, its ETag and its body, with spaces between.
func encode(generation string, r Record) string {
	return strings.Join([]string{generation, strconv.Itoa(r.Status), r.Key.Hash, r.ETag, string(r.Response)}, " ")
}

// decode returns nil for anything that is not an answer of this generation.
func decode(generation, value string) *Record {
	value, counts := strings.CutPrefix(value, generation+" ")
	parts := strings.SplitN(value, " ", 4)
	if !counts || len(parts) != 4 {
		return nil
	}
	status, err := strconv.Atoi(parts[0])
	if err != nil {
		return nil
	}
	return &Record{Status: status, Key: Key{Hash: parts[1]}, ETag: parts[2], Response: []byte(parts[3])}
}
