package shop

import (
	"bytes"
	"context"
	"time"

	"orderd/internal/event"
	"orderd/internal/idempotent"
	"orderd/internal/platform/db"
	"orderd/internal/platform/kv"
	"orderd/internal/platform/tracing"
	"orderd/internal/token"
)

// referenceSign starts a stored answer that only names the event with the same bytes. No body starts with it.
const referenceSign = "@"

// NewKeys puts the cache and the record on orderd's own database and Redis.
func NewKeys(d *db.DB, redis *kv.Client, cacheTTL time.Duration) *idempotent.Store {
	reads := d.Read(context.Background())
	return &idempotent.Store{
		DB:      db.Plain(reads),
		Dialect: idempotent.Dialect(reads.Name()),
		Resolve: func(ctx context.Context, response []byte) ([]byte, error) {
			if reference, isReference := bytes.CutPrefix(response, []byte(referenceSign)); isReference {
				return event.ReadReferenced(d.Read(ctx), string(reference))
			}
			return response, nil
		},
		Blocked:   db.Blocked,
		Now:       d.Now,
		Redis:     redis,
		Namespace: func() string { return d.ID },
		CacheTTL:  cacheTTL,
	}
}

// claim gives the cache's wait a span of its own, because a shared round trip belongs to no one trace.
func (s *Shop) claim(ctx context.Context, key idempotent.Key) idempotent.Claim {
	if key.Name == "" {
		return idempotent.Claim{}
	}
	ctx, span := tracing.Within(ctx, "Redis cache")
	defer span.End()
	return s.Keys.Claim(ctx, key)
}

// PurgeKeys forgets the keys that are older than retention, a few at a time. A form's record is kept
// for formLife at least, because a token that outlived its record would act a second time.
func (s *Shop) PurgeKeys(ctx context.Context, retention, formLife time.Duration) error {
	now := s.DB.Now()
	if retention < formLife {
		notAForm := "biz_type NOT LIKE '" + token.Scope + "%'"
		if err := s.DB.Purge(ctx, "idempotent_record", "created_at", now.Add(-retention), notAForm); err != nil {
			return err
		}
	}
	return s.DB.Purge(ctx, "idempotent_record", "created_at", now.Add(-max(retention, formLife)), "")
}
