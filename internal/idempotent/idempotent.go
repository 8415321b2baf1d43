// Package idempotent gives a keyed request one effect, and its first answer to every repeat. It has
// two layers: the record in the database decides, and the cache in Redis only makes repeats cheap.
//
// A write calls Store.Claim, commits its effect together with Record, and ends with Store.Finish.
package idempotent

import (
	"context"
	"errors"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/kv"
)

// Key identifies one intent. The zero Key stands for a request that has none, which no layer here stops.
type Key struct {
	Scope string // This names the operation and the caller.
	Name  string // The caller chose it.
	Hash  string // It covers all that makes two requests the same.
}

// Answer is a response as it is stored and sent.
type Answer struct {
	Status int
	ETag   string
	Body   []byte
	// BodyAt is set if the effect stores these very bytes itself. The record then keeps this reference, and no copy.
	BodyAt string
	// Effect names the row that the request made or changed, as "kind:name", for the audit and for erasure.
	Effect string
	// Replayed is set if the request changed nothing, because what it asks for was so already.
	Replayed bool
	// Layer is set if a layer recognised the request as a repeat.
	Layer errs.Layer
}

// Store keeps answers in the table idempotent_record, with a cache in front.
type Store struct {
	db       *db.DB
	redis    *kv.Client
	cacheTTL time.Duration
	readBody BodyReader
}

// BodyReader returns the bytes that an answer's BodyAt names.
type BodyReader func(ctx context.Context, bodyAt string) ([]byte, error)

// New returns a store that caches answers for cacheTTL. If no answer has a BodyAt, readBody may be nil.
func New(d *db.DB, client *kv.Client, cacheTTL time.Duration, readBody BodyReader) *Store {
	return &Store{db: d, redis: client, cacheTTL: cacheTTL, readBody: readBody}
}

// Finish ends a claim with the result of the commit, and returns what to tell the caller. Only a
// success is remembered: a refusal commits nothing, so its key can be used again.
func (s *Store) Finish(ctx context.Context, claim Claim, answer Answer, failure error) (Answer, error) {
	if claim.key.Name == "" {
		return answer, failure
	}
	if failure == nil {
		s.cache(claim, newRecord(claim.key, answer, s.db.Now()))
		return answer, nil
	}

	// Whatever went wrong, a duplicate may have won meanwhile, or a commit's reply may have been lost.
	first, found, err := s.find(ctx, claim.key)
	if found {
		s.recache(claim, first)
		return first.replay(claim.key, errs.LayerRecord)
	}
	s.release(claim)
	switch {
	case err != nil && (errs.Definite(failure) || errors.Is(failure, ErrKeyTaken)):
		return Answer{}, err // The refusal may be the duplicate's doing, so it is not safe to give.
	case claim.duplicate && db.Blocked(failure):
		return Answer{}, errs.New(errs.InProgress, "the first request with this key is still running; send it again").
			By(errs.LayerRecord).Because(failure)
	default:
		return Answer{}, failure
	}
}
