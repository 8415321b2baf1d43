// Package idempotent gives a keyed request one effect, and its first answer to every repeat. It has
// two layers: the record in the database decides, and the cache in Redis only makes repeats cheap.
//
// A write calls Store.Claim, commits its effect together with Dialect.Insert, and ends with Store.Finish.
package idempotent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"orderd/internal/platform/errs"
)

const findTimeout = 2 * time.Second

// Key identifies one intent. The zero Key stands for a request that has none, which no layer here stops.
type Key struct {
	Scope string // This names the operation and the caller.
	Name  string // The caller chose it.
	Hash  string // It covers all that makes two requests the same.
}

// Answer is a response as it is cached and sent.
type Answer struct {
	Status int
	ETag   string
	Body   []byte
	// Stored, if it is set, is what the record keeps in place of Body. Store.Resolve turns it back.
	Stored []byte
	// Effect names what the request made or changed, for the audit and for erasure.
	Effect string
	// Replayed is set if the request changed nothing, because what it asks for was so already.
	Replayed bool
	// Layer is set if a layer recognised the request as a repeat.
	Layer errs.Layer
}

// Records returns the rows that keep the answer under each of its keys.
func (a Answer) Records(now time.Time, keys ...Key) []Record {
	response := a.Body
	if a.Stored != nil {
		response = a.Stored
	}
	records := make([]Record, len(keys))
	for i, key := range keys {
		records[i] = Record{Key: key, Effect: a.Effect, Status: a.Status, ETag: a.ETag, Response: response, CreatedAt: now}
	}
	return records
}

// Store joins the two layers. Only Redis and Resolve may be left out.
type Store struct {
	// DB reads outside any transaction, and sees all that has committed.
	DB      Conn
	Dialect Dialect
	// Resolve turns a record's response into an answer's body. Without it they are the same.
	Resolve func(ctx context.Context, response []byte) ([]byte, error)
	// Blocked reports that an error of the database means that time ran out while waiting for a lock.
	Blocked func(error) bool
	Now     func() time.Time

	Redis Pipeline
	// Namespace keeps apart the caches of databases that share a Redis. When it changes, the cache is empty.
	Namespace func() string
	// CacheTTL is how long after its commit an answer may come from the cache.
	CacheTTL time.Duration

	generation atomic.Pointer[string] // Verify sets it.
}

// Finish ends a claim with the result of the commit, and returns what to tell the caller. Only a
// success is remembered: a refusal commits nothing, so its key can be used again.
func (s *Store) Finish(ctx context.Context, claim Claim, answer Answer, failure error) (Answer, error) {
	if claim.key.Name == "" {
		return answer, failure
	}
	if failure == nil {
		s.cache(claim, Record{Key: claim.key, Status: answer.Status, ETag: answer.ETag, Response: answer.Body, CreatedAt: s.Now()})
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
	case claim.duplicate && s.Blocked(failure):
		return Answer{}, InProgress().Because(failure)
	default:
		return Answer{}, failure
	}
}

// InProgress is the refusal of a repeat that has waited long enough for the first request.
func InProgress() *errs.Error {
	return errs.New(errs.InProgress, "the first request with this key is still running; send it again").By(errs.LayerRecord)
}

// Recall returns the answer that is on record for a key, if it has one.
func (s *Store) Recall(ctx context.Context, key Key) (answer Answer, found bool, err error) {
	first, found, err := s.find(ctx, key)
	if !found {
		return Answer{}, false, err
	}
	answer, err = first.replay(key, errs.LayerRecord)
	return answer, true, err
}

// find returns a key's record, with its response resolved. It has time of its own, because it often
// follows a request whose time has run out.
func (s *Store) find(ctx context.Context, key Key) (first Record, found bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), findTimeout)
	defer cancel()
	records, err := s.Dialect.Find(ctx, s.DB, key)
	first, found = records[key]
	if found && s.Resolve != nil {
		first.Response, err = s.Resolve(ctx, first.Response)
	}
	return first, found && err == nil, err
}

// replay gives the first answer to a repeat, and refuses another request under the same key.
func (first Record) replay(key Key, layer errs.Layer) (Answer, error) {
	if first.Key.Hash != key.Hash {
		return Answer{}, errs.New(errs.KeyReused, "this Idempotency-Key was used for another request").By(layer)
	}
	return Answer{Status: first.Status, ETag: first.ETag, Body: first.Response, Effect: first.Effect, Replayed: true, Layer: layer}, nil
}
