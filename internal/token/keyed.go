package token

import (
	"context"

	"github.com/google/uuid"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/idempotent"
)

// DoKeyed is Do for a form that may also carry an idempotency key. The answer is stored under both
// the token and the key, so the form acts once if either of them repeats.
func (s *Store) DoKeyed(ctx context.Context, f Form, key idempotent.Request, fn func(*db.Tx) (idempotent.Response, error)) (idempotent.Response, error) {
	if key.Key == "" {
		return s.Do(ctx, f, fn)
	}
	keyReused := false // Do reports this as a used token
	response, err := s.Do(ctx, f, func(tx *db.Tx) (idempotent.Response, error) {
		response, err := idempotent.Within(tx, key, fn)
		keyReused = errs.CodeOf(err) == errs.KeyReused
		return response, err
	})
	if errs.CodeOf(err) == errs.TokenUsed && !keyReused {
		return response, err
	}
	if err != nil {
		// A key that has an answer needs no valid token.
		response, err = s.Records.Recall(ctx, key, err)
	}
	if err != nil {
		return response, err
	}
	if response.Layer == "" {
		return response, nil
	}
	return response, s.storeUnderBoth(ctx, f, key, response)
}

// storeUnderBoth follows a repeat. Its token or its key may be new, and must not make a second effect later.
func (s *Store) storeUnderBoth(ctx context.Context, f Form, key idempotent.Request, response idempotent.Response) error {
	answer := func(*db.Tx) (idempotent.Response, error) { return response, nil }
	return s.DB.Batch(ctx, func(tx *db.Tx) error {
		if _, err := idempotent.Within(tx, key, answer); err != nil {
			return err
		}
		if wellFormed := uuid.Validate(f.Token) == nil; !wellFormed {
			return nil
		}
		_, err := idempotent.Within(tx, f.request(), answer)
		return err
	})
}
