package idempotent

import (
	"context"
	"time"
)

// DeleteOld looks at the few hundred records that follow an id, and deletes those that were made before a time.
// It returns their keys, and the id to go on from, which is 0 at the table's end. Walking by id needs no index on the time.
func (d Dialect) DeleteOld(ctx context.Context, db Conn, afterID int64, before time.Time) (keys []Key, lastID int64, err error) {
	const next = "SELECT id, biz_type, biz_key, created_at < ? FROM idempotent_record WHERE id > ? ORDER BY id LIMIT ?"
	rows, err := db.QueryContext(ctx, d.bind(next), before, afterID, statementRowsMax)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	var ids []any
	var seen int
	for ; rows.Next(); seen++ {
		var key Key
		var old bool
		if err := rows.Scan(&lastID, &key.Scope, &key.Name, &old); err != nil {
			return nil, 0, err
		}
		if old {
			ids, keys = append(ids, lastID), append(keys, key)
		}
	}
	if seen < statementRowsMax {
		lastID = 0
	}
	if rows.Err() != nil || len(ids) == 0 {
		return nil, lastID, rows.Err()
	}

	// The time is checked again, because SQLite may give a new record the id of one that another purge has deleted.
	query := "DELETE FROM idempotent_record WHERE id IN (" + repeat("?", ", ", len(ids)) + ") AND created_at < ?"
	_, err = d.exec(ctx, db, query, append(ids, before)...)
	return keys, lastID, err
}
