package shop

import (
	"context"
	"errors"

	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/token"
)

// SpendForm spends a form's token and does nothing else. A page calls it before slow work that is safe
// to repeat, so that a second click is answered at once.
func (s *Shop) SpendForm(ctx context.Context, r Request) (Answer, error) {
	return s.doInTx(ctx, r, func(*db.Tx) (Answer, error) { return Answer{}, nil })
}

func (s *Shop) spendToken(ctx context.Context, r Request) error {
	if r.Form == nil {
		return nil
	}
	return s.Tokens.Spend(ctx, *r.Form)
}

// finishForm does what is left for a request that carries a token. Any other it passes through.
func (s *Shop) finishForm(ctx context.Context, r Request, answer Answer, err error) (Answer, error) {
	if r.Form == nil {
		return answer, err
	}
	if err != nil {
		answer, err = s.recallForm(ctx, r, err)
	}
	if errs.Definite(err) {
		s.Tokens.GiveBack(ctx, *r.Form)
	}
	if err != nil {
		return Answer{}, err
	}
	if answer.Replayed && r.Key.Name != "" {
		return answer, s.storeUnderBoth(ctx, r, answer)
	}
	return answer, nil
}

// recallForm looks for the first answer of a form that has failed. Its token may have left Redis after
// it was spent on this very form, and a key that has an answer needs no valid token.
func (s *Shop) recallForm(ctx context.Context, r Request, failure error) (Answer, error) {
	for _, key := range r.keys() {
		answer, found, err := s.Keys.Recall(ctx, key)
		switch {
		case found && err != nil && key != r.Key:
			// The record under the token is that of other content.
			return Answer{}, token.Used()
		case found:
			return answer, err
		case err != nil:
			return Answer{}, err // The refusal may be a duplicate's doing, so it is not safe to give.
		case errs.CodeOf(failure) == errs.TokenUsed:
			return Answer{}, failure
		}
	}
	return Answer{}, failure
}

// storeUnderBoth follows a repeat. Its token or its key may be new, and must not make a second effect later.
func (s *Shop) storeUnderBoth(ctx context.Context, r Request, answer Answer) error {
	for _, key := range r.keys() {
		_, found, err := s.Keys.Recall(ctx, key)
		if err != nil {
			return err
		}
		if found {
			continue
		}
		err = s.remember(ctx, answer, key)
		if err != nil && !errors.Is(err, idempotent.ErrKeyTaken) {
			return err
		}
	}
	return nil
}
