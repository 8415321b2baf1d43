package shop

// Every change to an order takes one path, whether a caller, a gateway or a worker asks for it:
//
//	token → cache → load → decide (state) → commit (record, version, unique-index, pay-no) → cache the answer
//	                 ▲                         │
//	                 └─ someone else was first ┘

import (
	"context"
	"errors"
	"hash/maphash"
	"time"

	"orderd/internal/auth"
	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/store"
)

// racePatience is how long a writer goes on that keeps losing the race for its order.
const racePatience = 15 * time.Second

// decision applies rules to a loaded order, and says what to answer. It may be run again, so it does nothing else.
type decision func(*order.Change) (reply, error)

// do takes a caller's request about an order through every layer.
func (s *Shop) do(ctx context.Context, r Request, orderNo string, decide decision) (Answer, error) {
	return s.unlessRepeat(ctx, r, func(ctx context.Context, _ idempotent.Claim) (Answer, error) {
		return s.change(ctx, r, store.Order(orderNo), func(c *order.Change) (reply, error) {
			if err := r.admit(c.Order, orderNo); err != nil {
				return reply{}, err
			}
			return decide(c)
		})
	})
}

// unlessRepeat is the first half of the path. It runs a write unless the request is a repeat.
func (s *Shop) unlessRepeat(ctx context.Context, r Request, write func(context.Context, idempotent.Claim) (Answer, error)) (Answer, error) {
	// The token. A form that comes again with other content ends here.
	if err := s.spendToken(ctx, r); err != nil {
		return s.finishForm(ctx, r, Answer{}, err)
	}

	// The cache. A repeat whose answer is in Redis ends here, without any SQL.
	claim := s.claim(ctx, r.key())
	if claim.Answered() {
		answer, err := claim.Replay()
		return s.finishForm(ctx, r, answer, err)
	}
	bounded, cancel := claim.Bound(ctx)
	defer cancel()

	// The record. The write commits the key with its effect, or neither if the key is taken.
	answer, err := write(bounded, claim)

	// Finish caches a success. After any failure it looks for the key's record, and replays that if it is there.
	answer, err = s.Keys.Finish(ctx, claim, answer, err)
	return s.finishForm(ctx, r, answer, err)
}

// change is the second half: load, decide, commit, and again if someone else was first.
func (s *Shop) change(ctx context.Context, r Request, subject store.Subject, decide decision) (answer Answer, err error) {
	err = s.retryIfStale(ctx, subject, func() error {
		o, err := s.Store.Load(ctx, subject)
		if err != nil {
			return err
		}

		// The state. The clock is read after the load, so that no deadline is judged by an old time.
		c := o.Change(r.By.Actor, s.DB.Now(), s.Policy)
		decided, err := decide(c)
		if err != nil {
			return err
		}

		// The version. If the order has changed since the load, this fails with db.ErrStale.
		events := s.renderEvents(c)
		answer = r.answerWith(s.render(decided, c, events))
		return s.Store.Commit(ctx, c, events, answer.Records(c.Now, r.keys()...))
	})
	return answer, err
}

// update is change for a gateway or a worker, which has no key and gets no answer.
func (s *Shop) update(ctx context.Context, actor string, subject store.Subject, decide func(*order.Change) error) error {
	_, err := s.change(ctx, Request{By: auth.Caller{Actor: actor}}, subject, func(c *order.Change) (reply, error) {
		return reply{}, decide(c)
	})
	return err
}

// retryIfStale has the writers who lose a race take turns. Were they all to try again at once, only one would win each time.
func (s *Shop) retryIfStale(ctx context.Context, subject store.Subject, try func() error) error {
	if err := try(); !errors.Is(err, db.ErrStale) {
		return err
	}
	turn := turns[maphash.Comparable(turnSeed, subject)%uint64(len(turns))]
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// Only another instance, or a writer's first try, can be first now.
	for deadline := time.Now().Add(racePatience); time.Now().Before(deadline); db.Pause(1) {
		if err := try(); !errors.Is(err, db.ErrStale) {
			return err
		}
	}
	return errs.New(errs.Unavailable, "others kept getting there first, so nothing was done; send it again").By(errs.LayerVersion)
}

// turns are locks that a waiter can give up on. Orders share them by a hash, which only ever costs a little waiting.
var turns, turnSeed = newTurns(1024), maphash.MakeSeed()

func newTurns(count int) (all []chan struct{}) {
	for range count {
		all = append(all, make(chan struct{}, 1))
	}
	return all
}
