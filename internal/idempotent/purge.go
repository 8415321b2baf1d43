package idempotent

import (
	"context"
	"fmt"
	"time"
)

// DeleteOldest deletes a few hundred records that were made before a time, and returns their keys. It looks
// only at the lowest ids, so it needs no index on the time.
func (d Dialect) DeleteOldest(ctx context.Context, db Conn, before time.Time) ([]Key, error) {
	oldest := fmt.Sprintf("SELECT id, biz_type, biz_key, created_at FROM idempotent_record ORDER BY id LIMIT %d", statementRowsMax)
	rows, err := db.QueryContext(ctx, d.bind("SELECT id, biz_type, biz_key FROM ("+oldest+") oldest WHERE created_at < ?"), before)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var ids []any
	var keys []Key
	for rows.Next() {
		var id int64
		var key Key
		if err := rows.Scan(&id, &key.Scope, &key.Name); err != nil {
			return nil, err
		}
		ids, keys = append(ids, id), append(keys, key)
	}
	if rows.Err() != nil || len(ids) == 0 {
		return nil, rows.Err()
	}

	// The time is checked again, because SQLite may give a new record the id of one that another purge has deleted.
	query := "DELETE FROM idempotent_record WHERE id IN (" + repeat("?", ", ", len(ids)) + ") AND created_at < ?"
	_, err = d.exec(ctx, db, query, append(ids, before)...)
	return keys, err
}
