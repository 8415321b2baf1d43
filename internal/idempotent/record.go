package idempotent

// The record layer stops every repeat of a keyed request, through any crash. The key and the answer
// are inserted in the transaction of the effect, so all three last or vanish together. A repeat's
// insert is refused by the unique index, which undoes its effect, and it gets the first answer.
//
// It cannot stop a caller who makes a new key for each try, and it forgets a key that is purged.
// The unique index on the order's number, and the state machine, stand behind it.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// ErrKeyTaken means that uk_biz_type_key refused a record. The transaction must then be rolled back.
var ErrKeyTaken = errors.New("the key has an answer already")

// Record is a row of idempotent_record. This package stores its fields, and interprets only the key.
type Record struct {
	Key       Key
	Effect    string
	Status    int
	ETag      string
	Response  []byte
	CreatedAt time.Time
}

const columns = "biz_type, biz_key, request_hash, effect, status, etag, response, created_at"

// Insert stores records in the transaction of their effects. It does not look first. If a duplicate has
// inserted a key and not yet committed, the index makes this wait, and then refuses it or lets it through.
func (d Dialect) Insert(ctx context.Context, tx Conn, records ...Record) error {
	// Transactions that take their keys in one order cannot wait for each other in a ring.
	sorted := slices.SortedFunc(slices.Values(records), func(a, b Record) int {
		return cmp.Or(strings.Compare(a.Key.Scope, b.Key.Scope), strings.Compare(a.Key.Name, b.Key.Name))
	})
	for _, rows := range statementsOf(sorted) {
		var args []any
		for _, r := range rows {
			if err := r.checkSizes(); err != nil {
				return err
			}
			args = append(args, d.exact(r.Key.Scope), d.exact(r.Key.Name), r.Key.Hash, r.Effect, r.Status, r.ETag, notNull(r.Response), r.CreatedAt)
		}

		// Each driver reports a duplicate in its own way. So the index skips such a row, and the count shows it.
		values := repeat("(?, ?, ?, ?, ?, ?, ?, ?)", ", ", len(rows))
		query := "INSERT INTO idempotent_record (" + columns + ") VALUES " + values + " ON CONFLICT DO NOTHING"
		if d == MySQL {
			query = "INSERT IGNORE INTO idempotent_record (" + columns + ") VALUES " + values
		}
		inserted, err := d.exec(ctx, tx, query, args...)
		if err != nil {
			return err
		}
		if inserted < int64(len(rows)) {
			return ErrKeyTaken
		}
	}
	return nil
}

// Complete adds the answer to a record that this transaction inserted before its work. That order suits
// work which must not even start twice.
func (d Dialect) Complete(ctx context.Context, tx Conn, r Record) error {
	if err := r.checkSizes(); err != nil {
		return err
	}
	const query = "UPDATE idempotent_record SET status = ?, response = ? WHERE biz_type = ? AND biz_key = ? AND effect = ?"
	updated, err := d.exec(ctx, tx, query, r.Status, notNull(r.Response), d.exact(r.Key.Scope), d.exact(r.Key.Name), r.Effect)
	if err == nil && updated == 0 {
		return errors.New("the database has rolled the transaction back, as after a deadlock")
	}
	return err
}

// Find returns the record of each key that has one, whatever request made it. It takes one query for a
// whole group of keys. A key that it does not find may be taken a moment later: only Insert decides.
func (d Dialect) Find(ctx context.Context, db Conn, keys ...Key) (map[Key]Record, error) {
	found := map[Key]Record{}
	for some := range slices.Chunk(keys, statementRowsMax) {
		var args []any
		for _, key := range some {
			args = append(args, d.exact(key.Scope), d.exact(key.Name))
		}
		records, err := d.selectRecords(ctx, db, repeat("(biz_type = ? AND biz_key = ?)", " OR ", len(some)), args...)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			for _, key := range some {
				if key.Name == r.Key.Name && key.Scope == r.Key.Scope {
					found[key] = r
				}
			}
		}
	}
	return found, nil
}

func (d Dialect) selectRecords(ctx context.Context, db Conn, where string, args ...any) ([]Record, error) {
	rows, err := db.QueryContext(ctx, d.bind("SELECT "+columns+" FROM idempotent_record WHERE "+where), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records []Record
	for rows.Next() {
		var r Record
		err := rows.Scan(&r.Key.Scope, &r.Key.Name, &r.Key.Hash, &r.Effect, &r.Status, &r.ETag, &r.Response, (*timestamp)(&r.CreatedAt))
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, rows.Err()
}
