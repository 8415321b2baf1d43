// Package idempotent runs a keyed request once and gives its first answer to every repeat.
// The database decides; Redis only makes repeats cheap.
package idempotent

import (
	"context"
	"time"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/kv"
)

const (
	// markWait is how long a duplicate trusts the "doing" mark, whose owner may have died.
	markWait = time.Second
	// twinWait is how long a duplicate waits in all before it is told in_progress.
	twinWait      = 5 * time.Second
	recallTimeout = 2 * time.Second
)

// Request identifies one intent.
type Request struct {
	Scope string // the operation and the caller
	Key   string // empty for a request without one, which is simply run
	Hash  string // of all that makes two requests the same
}

// Response is an answer as it is stored and sent.
type Response struct {
	Status int
	ETag   string
	Body   []byte
	// Effect names the row that the request made or changed, as "kind:name", for the audit.
	Effect string
	// Layer is set on the answer to a repeat, and says what recognised it.
	Layer errs.Layer
}

// Store keeps answers in idempotent_record, with a cache in front.
type Store struct {
	db    *db.DB
	cache *cache
}

// New returns a store that caches answers for cacheTTL.
func New(d *db.DB, client *kv.Client, cacheTTL time.Duration) *Store {
	return &Store{db: d, cache: &cache{redis: client, database: d.ID, ttl: cacheTTL}}
}

// Do returns the answer that r's key already has, or runs fn. The key, fn's effect and its answer
// commit together. A refusal commits nothing, so its key can be used again. fn may be run more
// than once, and must do nothing but database work.
func (s *Store) Do(ctx context.Context, r Request, fn func(*db.Tx) (Response, error)) (Response, error) {
	if r.Key == "" {
		var response Response
		err := s.db.Batch(ctx, func(tx *db.Tx) (err error) {
			response, err = fn(tx)
			return err
		})
		return response, err
	}

	arrived := time.Now()
	cached, mark := s.cache.claim(ctx, r, markWait)
	if cached != nil {
		return cached.replay(r, errs.LayerCache)
	}
	if mark.heldByTwin {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, arrived.Add(twinWait))
		defer cancel()
	}
	return s.commit(ctx, r, mark, fn)
}

// DoOutside is Do for work that cannot be in a transaction, such as a call to a gateway. Its answer
// is stored afterwards, so the work must be safe to repeat: a crash in between has it run again.
func (s *Store) DoOutside(ctx context.Context, r Request, work func() (Response, error)) (Response, error) {
	if r.Key == "" {
		return work()
	}
	cached, mark := s.cache.claim(ctx, r, twinWait)
	if cached != nil {
		return cached.replay(r, errs.LayerCache)
	}
	stored, found, err := s.read(ctx, r)
	if err != nil {
		s.cache.release(mark)
		return Response{}, err
	}
	if found {
		s.cache.store(mark, stored, s.db.Now())
		return stored.replay(r, errs.LayerRecord)
	}
	response, err := work()
	if err != nil {
		s.cache.release(mark)
		return s.Recall(ctx, r, err)
	}
	return s.commit(ctx, r, mark, func(*db.Tx) (Response, error) { return response, nil })
}

// Within is Do inside the caller's transaction, for a request that has a second key.
func Within(tx *db.Tx, r Request, fn func(*db.Tx) (Response, error)) (Response, error) {
	stored, found, err := records.Get(tx, db.Key{r.Scope, r.Key})
	if err != nil {
		return Response{}, err
	}
	if found {
		return stored.replay(r, errs.LayerRecord)
	}
	response, err := fn(tx)
	if err != nil {
		return Response{}, err
	}
	return response, records.Insert(tx, newRecord(r, response, tx.Now))
}

// commit runs fn and stores its answer in one transaction, unless the key has an answer by then.
func (s *Store) commit(ctx context.Context, r Request, mark mark, fn func(*db.Tx) (Response, error)) (Response, error) {
	find := records.Get
	if mark.ours { // Redis has not seen the key, so the database hardly has
		find = records.Guess
	}
	var stored record
	var first *Response
	err := s.db.Batch(ctx, func(tx *db.Tx) (err error) {
		var found bool
		first = nil
		if stored, found, err = find(tx, db.Key{r.Scope, r.Key}); err != nil || found {
			return err
		}
		response, err := fn(tx)
		if err != nil {
			return err
		}
		stored, first = newRecord(r, response, tx.Now), &response
		return records.Insert(tx, stored)
	})
	if err != nil {
		s.cache.release(mark)
		if !mark.ours && db.Blocked(err) {
			err = errs.New(errs.InProgress, "the first request with this key is still running; send it again").By(errs.LayerRecord).Because(err)
		}
		return s.Recall(ctx, r, err)
	}
	s.cache.store(mark, stored, s.db.Now())
	if first != nil {
		return *first, nil
	}
	return stored.replay(r, errs.LayerRecord)
}

// Recall returns the stored answer to a request that has just failed, or else that failure.
// A twin may have won meanwhile, or a commit whose reply was lost may have happened.
func (s *Store) Recall(ctx context.Context, r Request, failure error) (Response, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recallTimeout)
	defer cancel()
	stored, found, err := s.read(ctx, r)
	switch {
	case err != nil && errs.Definite(failure):
		return Response{}, err // the refusal may be the twin's doing, so it is not safe to give
	case !found:
		return Response{}, failure
	default:
		return stored.replay(r, errs.LayerRecord)
	}
}

func (s *Store) read(ctx context.Context, r Request) (stored record, found bool, err error) {
	result := s.db.Read(ctx).Where("biz_type = ? AND biz_key = ?", r.Scope, r.Key).Find(&stored)
	return stored, result.RowsAffected > 0, result.Error
}
