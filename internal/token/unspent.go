package token

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// CheckUnspent refuses a token that could not be spent on new content. It spends nothing, so a page
// can ask before it shows a form.
func (s *Store) CheckUnspent(ctx context.Context, f Form) error {
	value, err := s.Redis.Get(ctx, f.redisKey()).Result()
	switch {
	case err != nil && !errors.Is(err, redis.Nil):
		return unavailable(err)
	case value == s.owner(f):
		return nil
	case strings.HasPrefix(value, s.owner(f)):
		return Used()
	default:
		return invalid()
	}
}
