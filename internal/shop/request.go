package shop

import (
	"context"
	"net/http"
	"time"

	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/token"
)

// Request says who asks for a write, and what makes a repeat of it recognisable.
type Request struct {
	By auth.Caller
	// Key is the zero Key if the request has no Idempotency-Key.
	Key idempotent.Key
	// Form is set if the request carries a one-shot token.
	Form *token.Form
	// Precondition is honoured by the writes that put or edit something.
	Precondition Precondition
	// Redirect is set by a page. That address is then stored and returned, in place of the API's JSON.
	Redirect string
	// Check, if set, runs first in the write's transaction. With it a page refuses to act on anything
	// but what its reader saw. Creates, and writes that call a gateway first, do not run it.
	Check func(*db.Tx) error
}

// keys are what the answer is stored under. A form with both a token and a key acts once if either repeats.
func (r Request) keys() []idempotent.Key {
	var keys []idempotent.Key
	if r.Form != nil && r.Form.WellFormed() {
		keys = append(keys, r.Form.Key())
	}
	if r.Key.Name != "" {
		keys = append(keys, r.Key)
	}
	return keys
}

// key is the one that the cache knows the request by.
func (r Request) key() idempotent.Key {
	if r.Form != nil {
		return r.Form.Key()
	}
	return r.Key
}

// record returns the answer that the caller is to get, and the step that stores it under the request's keys.
func (r Request) record(answer Answer, now time.Time) (Answer, db.Step) {
	if r.Redirect != "" {
		answer = Answer{Status: http.StatusSeeOther, Body: []byte(r.Redirect), Effect: answer.Effect}
	}
	return answer, RecordStep(answer, now, r.keys()...)
}

// once takes a write through the token and the cache, and then commits its effect and its record in one
// transaction. The effect may be run again, so it does nothing but database work.
func (s *Shop) once(ctx context.Context, r Request, effect func(*db.Tx) (Answer, error)) (Answer, error) {
	return s.unlessRepeat(ctx, r, func(ctx context.Context, claim idempotent.Claim) (Answer, error) {
		ctx, cancel := claim.Bound(ctx)
		defer cancel()
		return s.commit(ctx, r, effect)
	})
}

// onceOutside is for work that cannot be in a transaction, such as a call to a gateway. Its answer is
// stored afterwards, so the work must be safe to repeat: a crash in between has it run again.
func (s *Shop) onceOutside(ctx context.Context, r Request, work func() (Answer, error)) (Answer, error) {
	if r.key().Name == "" {
		return work()
	}
	return s.unlessRepeat(ctx, r, func(ctx context.Context, claim idempotent.Claim) (Answer, error) {
		// The unique index would refuse a repeat only after its work, so this waits for the first, and looks.
		s.Keys.AwaitFirst(ctx, claim)
		_, found, err := s.Keys.Recall(ctx, r.key())
		if found {
			return Answer{}, idempotent.ErrKeyTaken
		}
		if err != nil {
			return Answer{}, err
		}
		answer, err := work()
		if err != nil {
			return Answer{}, err
		}
		return s.store(ctx, r, answer)
	})
}

func (s *Shop) unlessRepeat(ctx context.Context, r Request, write func(context.Context, idempotent.Claim) (Answer, error)) (Answer, error) {
	if err := s.spendToken(ctx, r); err != nil {
		return s.finishForm(ctx, r, Answer{}, err)
	}
	claim := s.claim(ctx, r.key())
	if claim.Answered() {
		answer, err := claim.Replay()
		return s.finishForm(ctx, r, answer, err)
	}
	answer, err := write(ctx, claim)
	answer, err = s.Keys.Finish(ctx, claim, answer, err)
	return s.finishForm(ctx, r, answer, err)
}

// commit runs an effect and stores its answer, in one transaction.
func (s *Shop) commit(ctx context.Context, r Request, effect func(*db.Tx) (Answer, error)) (Answer, error) {
	var answer Answer
	write := func(tx *db.Tx) (err error) {
		if r.Check != nil {
			if err := r.Check(tx); err != nil {
				return err
			}
		}
		if answer, err = effect(tx); err != nil {
			return err
		}
		var record db.Step
		answer, record = r.record(answer, tx.Now)
		return tx.Apply(db.Write{record})
	}
	err := order.RetryIfStale(func() error { return s.DB.Tx(ctx, write) })
	return answer, err
}

// store records the answer of a request that has nothing else to write.
func (s *Shop) store(ctx context.Context, r Request, answer Answer) (Answer, error) {
	answer, record := r.record(answer, s.DB.Now())
	if len(r.keys()) == 0 {
		return answer, nil
	}
	return answer, s.DB.Commit(ctx, db.Write{record})
}
