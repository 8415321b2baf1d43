// Package token issues one-shot form tokens. Spending one binds it to the form's content, and it
// then serves as that request's key: the same form gets its answer again, any other is refused.
package token

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/idempotent"
	"orderd/internal/ident"
)

// A token's value is its owner (ARGV[1]), followed once it is spent by the request's hash (ARGV[2]).
// Running either script twice is the same as running it once.
var (
	consume = redis.NewScript(`
local value = redis.call('GET', KEYS[1])
if not value or string.sub(value, 1, #ARGV[1]) ~= ARGV[1] then return 'unknown' end
if value ~= ARGV[1] and value ~= ARGV[1] .. ARGV[2] then return 'used' end
redis.call('SET', KEYS[1], ARGV[1] .. ARGV[2], 'KEEPTTL')
return 'spent'`)
	giveBack = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] .. ARGV[2] then redis.call('SET', KEYS[1], ARGV[1], 'KEEPTTL') end
return 0`)
)

// Store issues and spends tokens.
type Store struct {
	DB      *db.DB
	Redis   redis.UniversalClient
	Records *idempotent.Store
}

// Form is a submitted form.
type Form struct {
	BizType string // what the token was issued for
	Caller  string // to whom
	Token   string
	Hash    string // of the form's content
}

// Issue returns a token that only this caller can spend, and only on this kind of form.
func (s *Store) Issue(ctx context.Context, bizType, caller string, ttl time.Duration) (string, error) {
	f := Form{BizType: bizType, Caller: caller, Token: uuid.NewString()}
	if err := s.Redis.Set(ctx, f.key(), s.owner(f), ttl).Err(); err != nil {
		return "", unavailable(err)
	}
	return f.Token, nil
}

// Do spends the form's token and runs fn as idempotent.Store.Do does. A definite refusal gives
// the token back, so that the form can be corrected.
func (s *Store) Do(ctx context.Context, f Form, fn func(*db.Tx) (idempotent.Response, error)) (idempotent.Response, error) {
	if uuid.Validate(f.Token) != nil {
		return idempotent.Response{}, invalid()
	}
	request := f.request()
	var response idempotent.Response
	err := s.spend(ctx, f)
	if err != nil {
		// The token may have left Redis after it was spent on this very form.
		response, err = s.Records.Recall(ctx, request, err)
	} else if response, err = s.Records.Do(ctx, request, fn); errs.Definite(err) {
		// If this fails, the caller needs a new token, which is safe.
		_ = giveBack.Run(ctx, s.Redis, []string{f.key()}, s.owner(f), f.Hash).Err()
	}
	if errs.CodeOf(err) == errs.KeyReused {
		err = used()
	}
	return response, err
}

func (s *Store) spend(ctx context.Context, f Form) error {
	switch outcome, err := consume.Run(ctx, s.Redis, []string{f.key()}, s.owner(f), f.Hash).Text(); {
	case err != nil:
		return unavailable(err)
	case outcome == "spent":
		return nil
	case outcome == "used":
		return used()
	default:
		return invalid()
	}
}

func (f Form) request() idempotent.Request {
	return idempotent.Request{Scope: idempotent.FormScope + f.BizType + " " + f.Caller, Key: f.Token, Hash: f.Hash}
}

func (f Form) key() string { return "idempotent:token:" + f.BizType + ":" + f.Token }

func (s *Store) owner(f Form) string { return ident.Derive("", s.DB.ID, f.Caller) }

func used() error {
	return errs.New(errs.TokenUsed, "this token was spent on a form with other content").By(errs.LayerToken)
}

func invalid() error {
	return errs.New(errs.TokenInvalid, "the Idempotent-Token is missing, unknown or expired; get a new one").By(errs.LayerToken)
}

func unavailable(cause error) error {
	return errs.New(errs.Unavailable, "form tokens need Redis, which is not answering").Because(cause)
}
