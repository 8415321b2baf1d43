package shop

import (
	"context"
	"net/http"

	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/store"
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

	// With these a page refuses to act on anything but what its reader saw. CheckOrder sees the order that was
	// loaded. Check runs first in the transaction of a write that is about no order.
	CheckOrder func(order.Order) error
	Check      func(*db.Tx) error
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

// admit refuses a request about an order that its caller cannot see, or that is not as the caller saw it.
func (r Request) admit(o order.Order, orderNo string) error {
	if err := r.Precondition.check("order", orderNo, o.Exists()); err != nil && r.Precondition.MustExist {
		return err
	}
	if !o.Exists() {
		return db.NotFound("order", orderNo)
	}
	if err := checkOwner(o, r.By); err != nil {
		return err
	}
	return r.check(o)
}

func (r Request) check(o order.Order) error {
	if r.CheckOrder == nil {
		return nil
	}
	return r.CheckOrder(o)
}

// answerWith returns the answer that the caller is to get.
func (r Request) answerWith(answer Answer) Answer {
	if r.Redirect == "" {
		return answer
	}
	return Answer{Status: http.StatusSeeOther, Body: []byte(r.Redirect), Effect: answer.Effect}
}

// doInTx is do for a write that is about no order: its effect and its record share a plain transaction.
// The effect may be run again, so it does nothing but database work.
func (s *Shop) doInTx(ctx context.Context, r Request, effect func(*db.Tx) (Answer, error)) (Answer, error) {
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (answer Answer, err error) {
		err = s.DB.Tx(ctx, func(tx *db.Tx) error {
			if r.Check != nil {
				if err := r.Check(tx); err != nil {
					return err
				}
			}
			if answer, err = effect(tx); err != nil {
				return err
			}
			answer = r.answerWith(answer)
			return store.InsertRecords(tx, answer.Records(tx.Now, r.keys()...))
		})
		return answer, err
	})
}

// doOutside is do for work that no one commit can hold, such as a call to a gateway. Its answer is stored
// afterwards, so the work must be safe to repeat: a crash in between has it run again.
func (s *Shop) doOutside(ctx context.Context, r Request, work func() (Answer, error)) (Answer, error) {
	if r.key().Name == "" {
		return work()
	}
	return s.unlessRepeat(ctx, r, func(_ context.Context, claim idempotent.Claim) (Answer, error) {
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
		answer = r.answerWith(answer)
		return answer, s.remember(ctx, answer, r.keys()...)
	})
}

// remember stores the answer of a request that has nothing else to write.
func (s *Shop) remember(ctx context.Context, answer Answer, keys ...idempotent.Key) error {
	return s.Store.Commit(ctx, &order.Change{}, nil, answer.Records(s.DB.Now(), keys...))
}
