package idempotent

// The record layer stops every repeat of a keyed request, through any crash. The key and the answer
// are inserted in the transaction of the effect, so all three last or vanish together. A repeat's
// insert is refused by the unique index, which undoes its effect, and it gets the first answer.
//
// It cannot stop a caller who makes a new key for each try, and it forgets a key after the retention.
// The unique index on the order's number, and the state machine, stand behind it.

import (
	"bytes"
	"context"
	"errors"
	"time"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

// ErrKeyTaken means that uk_biz_type_key refused the record.
var ErrKeyTaken = errors.New("the key has an answer already")

// FormScope starts the scope of every key that is a form's token.
const FormScope = "form."

const findTimeout = 2 * time.Second

// referenceSign starts a response that is an answer's BodyAt. No body starts with it.
const referenceSign = "@"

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

	bodyAt string
}

func (record) TableName() string { return "idempotent_record" }

func newRecord(key Key, answer Answer, now time.Time) record {
	return record{
		BizType:     key.Scope,
		BizKey:      key.Name,
		RequestHash: key.Hash,
		Effect:      answer.Effect,
		Status:      answer.Status,
		Etag:        answer.ETag,
		Response:    answer.Body,
		CreatedAt:   now,
		bodyAt:      answer.BodyAt,
	}
}

// Record is the step that stores an answer under its keys. It must commit together with the effect.
func Record(answer Answer, now time.Time, keys ...Key) db.Step {
	var records []record
	for _, key := range keys {
		records = append(records, newRecord(key, answer, now))
	}
	return db.NewStep("insert records", insert, records...)
}

// insert does not look first. If a duplicate has inserted the key and not yet committed, the index
// makes this wait, and then refuses it or lets it through.
func insert(tx *db.Tx, records []record) error {
	for i, r := range records {
		if r.bodyAt != "" {
			records[i].Response = []byte(referenceSign + r.bodyAt)
		}
	}
	err := tx.Create(&records).Error // INSERT INTO idempotent_record …
	if db.IsDuplicate(err) {
		return ErrKeyTaken
	}
	return err
}

// Recall returns the answer that is on record for a key, if it has one.
func (s *Store) Recall(ctx context.Context, key Key) (answer Answer, found bool, err error) {
	first, found, err := s.find(ctx, key)
	if !found {
		return Answer{}, false, err
	}
	answer, err = first.replay(key, errs.LayerRecord)
	return answer, true, err
}

// find has time of its own, because it often follows a request whose time has run out.
func (s *Store) find(ctx context.Context, key Key) (first record, found bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), findTimeout)
	defer cancel()
	first, found, err = db.Find[record](s.db.Read(ctx).Where("biz_type = ? AND biz_key = ?", key.Scope, key.Name))
	if !found {
		return record{}, false, err
	}
	if bodyAt, isReference := bytes.CutPrefix(first.Response, []byte(referenceSign)); isReference {
		first.Response, err = s.readBody(ctx, string(bodyAt))
	}
	return first, err == nil, err
}

// replay gives the first answer to a repeat, and refuses another request under the same key.
func (first record) replay(key Key, layer errs.Layer) (Answer, error) {
	if first.RequestHash != key.Hash {
		return Answer{}, errs.New(errs.KeyReused, "this Idempotency-Key was used for another request").By(layer)
	}
	return Answer{Status: first.Status, ETag: first.Etag, Body: first.Response, Effect: first.Effect, Replayed: true, Layer: layer}, nil
}

// Purge forgets the keys that are older than retention, a few at a time. A form's record is kept
// for formLife at least, because a token that outlived its record would act a second time.
func (s *Store) Purge(ctx context.Context, retention, formLife time.Duration) error {
	table := record{}.TableName()
	now := s.db.Now()
	if retention < formLife {
		notAForm := "biz_type NOT LIKE '" + FormScope + "%'"
		if err := s.db.Purge(ctx, table, "created_at", now.Add(-retention), notAForm); err != nil {
			return err
		}
	}
	return s.db.Purge(ctx, table, "created_at", now.Add(-max(retention, formLife)), "")
}
