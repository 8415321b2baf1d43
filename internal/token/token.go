// Package token is the token layer. It stops a form from acting twice, even if the second sending
// has other content. The page gets a one-shot token when it is shown. One Lua script checks and
// spends it, so no two requests can both find it unspent.
//
// It cannot stop a user who opens a second form. Nor does it stop a repeat of the same content, which
// deserves the first answer: a spent token is that request's key, and the cache and the record replay it.
package token

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"orderd/internal/idempotent"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/ident"
)

// Scope starts the scope of every key that is a form's token.
const Scope = "form."

// A token's value is its owner, followed once it is spent by the hash of the form. Running either
// script twice is the same as running it once, because a Redis client resends after a time-out.
var (
	spend = redis.NewScript(`
local owner, spent = ARGV[1], ARGV[1] .. ARGV[2]
local value = redis.call('GET', KEYS[1])
if not value or string.sub(value, 1, #owner) ~= owner then return 'unknown' end
if value ~= owner and value ~= spent then return 'used' end
redis.call('SET', KEYS[1], spent, 'KEEPTTL')
return 'spent'`)

	giveBack = redis.NewScript(`
local owner, spent = ARGV[1], ARGV[1] .. ARGV[2]
if redis.call('GET', KEYS[1]) == spent then redis.call('SET', KEYS[1], owner, 'KEEPTTL') end
return 0`)
)

// Store issues and spends tokens.
type Store struct {
	Redis redis.UniversalClient
	// Namespace keeps apart the tokens of deployments that share a Redis.
	Namespace string
}

// Form is a submitted form.
type Form struct {
	BizType string // The token was issued for this kind of form,
	Caller  string // and to this caller.
	Token   string
	Hash    string // It covers the form's content.
}

// Issue returns a token that only this caller can spend, and only on this kind of form.
func (s *Store) Issue(ctx context.Context, bizType, caller string, ttl time.Duration) (string, error) {
	f := Form{BizType: bizType, Caller: caller, Token: uuid.NewString()}
	if err := s.Redis.Set(ctx, f.redisKey(), s.owner(f), ttl).Err(); err != nil {
		return "", unavailable(err)
	}
	return f.Token, nil
}

// Spend binds the form's token to its content. The same content may be sent again, and no other.
func (s *Store) Spend(ctx context.Context, f Form) error {
	if !f.WellFormed() {
		return invalid()
	}
	outcome, err := spend.Run(ctx, s.Redis, []string{f.redisKey()}, s.owner(f), f.Hash).Text()
	switch {
	case err != nil:
		return unavailable(err)
	case outcome == "spent":
		return nil
	case outcome == "used":
		return Used()
	default:
		return invalid()
	}
}

// GiveBack unbinds the token of a form that was refused, so that the form can be corrected. If it
// fails, the caller needs a new token, which is safe.
func (s *Store) GiveBack(ctx context.Context, f Form) {
	_ = giveBack.Run(ctx, s.Redis, []string{f.redisKey()}, s.owner(f), f.Hash).Err()
}

// WellFormed reports whether the token could have been issued here.
func (f Form) WellFormed() bool { return uuid.Validate(f.Token) == nil }

// Key is the form as the cache and the record know it.
func (f Form) Key() idempotent.Key {
	return idempotent.Key{Scope: Scope + f.BizType + " " + f.Caller, Name: f.Token, Hash: f.Hash}
}

func (f Form) redisKey() string { return "idempotent:token:" + f.BizType + ":" + f.Token }

func (s *Store) owner(f Form) string { return ident.Derive("", s.Namespace, f.Caller) }

// Used is the refusal of a form whose token was spent on another.
func Used() *errs.Error {
	return errs.New(errs.TokenUsed, "this token was spent on a form with other content").By(errs.LayerToken)
}

func invalid() error {
	return errs.New(errs.TokenInvalid, "the Idempotent-Token is missing, unknown or expired; get a new one").By(errs.LayerToken)
}

func unavailable(cause error) error {
	return errs.New(errs.Unavailable, "form tokens need Redis, which is not answering").Because(cause)
}
