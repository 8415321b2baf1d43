package idempotent

import (
	"context"
	"time"

	"orderd/internal/db"
	"orderd/internal/errs"
)

type record struct {
	db.Serial
	BizType     string
	BizKey      string
	RequestHash string
	Effect      string
	Status      int
	Etag        string
	Response    []byte
	CreatedAt   time.Time
}

func (record) TableName() string { return "idempotent_record" }

var records = &db.Table[record]{
	Index: "uk_biz_type_key", Columns: []string{"biz_type", "biz_key"}, Rank: db.RankRecord, Immutable: true,
	Key: func(r record) db.Key { return db.Key{r.BizType, r.BizKey} },
}

func newRecord(r Request, response Response, now time.Time) record {
	return record{
		BizType: r.Scope, BizKey: r.Key, RequestHash: r.Hash, CreatedAt: now,
		Effect: response.Effect, Status: response.Status, Etag: response.ETag, Response: response.Body,
	}
}

func (stored record) replay(r Request, layer errs.Layer) (Response, error) {
	if stored.RequestHash != r.Hash {
		return Response{}, errs.New(errs.KeyReused, "this Idempotency-Key was used for another request").By(layer)
	}
	return Response{Status: stored.Status, ETag: stored.Etag, Body: stored.Response, Layer: layer}, nil
}

// FormScope starts the scope of every record whose key is a form's token.
const FormScope = "form."

// Purge forgets the keys that are older than retention, a few at a time. A form's record is kept
// for formLife at least, because a token that outlived its record would act a second time.
func (s *Store) Purge(ctx context.Context, retention, formLife time.Duration) error {
	table, now := record{}.TableName(), s.db.Now()
	if retention < formLife {
		notAForm := "biz_type NOT LIKE '" + FormScope + "%'"
		if err := s.db.Purge(ctx, table, "created_at", now.Add(-retention), notAForm); err != nil {
			return err
		}
	}
	return s.db.Purge(ctx, table, "created_at", now.Add(-max(retention, formLife)), "")
}
