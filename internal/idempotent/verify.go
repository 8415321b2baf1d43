package idempotent

// A database that is restored, or replaced by a replica that lags, has lost its latest commits. The cache
// still has their answers, and would tell a retry of an order that does not exist.
//
// So Redis keeps the keys of the latest answers that it was given, one for each millisecond, as witnesses.
// Verify looks for their records. If one is missing it starts a new generation, and an answer counts only in
// the generation that cached it. A witness is stored before its answer, so no crash leaves an answer without.

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"orderd/internal/platform/ident"
)

const (
	generationField = "generation"
	// witnessesKept stay after they have been verified, for a loss that comes later.
	witnessesKept = 16
)

// Verify has the cache forget all its answers if the database has lost any, and reports whether it had to.
// Call it before the first request, and then every second. A store that never calls it keeps no witnesses.
func (s *Store) Verify(ctx context.Context) (forgot bool, err error) {
	// Until Redis and the database have both been asked, this generation makes no earlier answer count.
	s.generation.CompareAndSwap(nil, new(rand.Text()))

	var stored *redis.MapStringStringCmd
	<-s.Redis.Post(func(ctx context.Context, p redis.Pipeliner) {
		p.HSetNX(ctx, s.witnessesKey(), generationField, s.currentGeneration())
		stored = p.HGetAll(ctx, s.witnessesKey())
	})
	witnesses, err := stored.Result()
	if err != nil {
		return false, err
	}
	generation := cmp.Or(witnesses[generationField], s.currentGeneration())
	delete(witnesses, generationField)
	if forgot, err = s.lacksAny(ctx, witnesses); err != nil {
		return false, err
	}

	done := slices.Sorted(maps.Keys(witnesses))
	if forgot {
		generation = rand.Text()
	} else {
		done = done[:max(0, len(done)-witnessesKept)]
	}
	s.generation.Store(&generation)
	// If this fails, the next call finds the same.
	<-s.Redis.Post(func(ctx context.Context, p redis.Pipeliner) {
		if forgot {
			p.HSet(ctx, s.witnessesKey(), generationField, generation)
		}
		if len(done) > 0 {
			p.HDel(ctx, s.witnessesKey(), done...)
		}
		p.PExpire(ctx, s.witnessesKey(), s.CacheTTL+time.Minute)
	})
	return forgot, nil
}

// lacksAny passes over the witnesses whose answers have expired, since their records may have been purged.
func (s *Store) lacksAny(ctx context.Context, witnesses map[string]string) (bool, error) {
	expired := millisecondOf(s.Now().Add(-s.CacheTTL))
	keys := map[Key]bool{}
	for millisecond, witness := range witnesses {
		if millisecond > expired {
			name, scope, _ := strings.Cut(witness, "\n")
			keys[Key{Scope: scope, Name: name}] = true
		}
	}
	found, err := s.Dialect.Find(ctx, s.DB, slices.Collect(maps.Keys(keys))...)
	return len(found) < len(keys), err
}

// witness notes an answer that is about to be cached.
func (s *Store) witness(ctx context.Context, p redis.Pipeliner, key Key, at time.Time) {
	if s.currentGeneration() != "" {
		p.HSet(ctx, s.witnessesKey(), millisecondOf(at), key.Name+"\n"+key.Scope)
	}
}

func (s *Store) currentGeneration() string {
	if generation := s.generation.Load(); generation != nil {
		return *generation
	}
	return ""
}

func (s *Store) witnessesKey() string {
	return "idempotent:witnesses:" + ident.Derive("", s.Namespace())
}

// millisecondOf has thirteen digits until the year 2286, so it sorts as text.
func millisecondOf(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
