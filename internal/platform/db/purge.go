package db

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	purgeRowsMax = 500
	// youngRowsMax is how many rows one purge reads without deleting them.
	youngRowsMax = 50_000
)

// purgedUpTo holds, for each kind of purge, the id at which the last one stopped.
var purgedUpTo sync.Map

// Purge deletes the rows whose column is before a time, and that meet the condition if there is one. It walks
// the table by id, so it needs no index, and commits every few hundred rows, so it holds no lock for long.
// Ids need not be in the order of time, so young rows do not end the walk: after many, the next call goes on.
func (d *DB) Purge(ctx context.Context, table, column string, before time.Time, condition string, values ...any) error {
	kind := [...]string{d.ID, table, condition}
	stoppedAt, _ := purgedUpTo.LoadAndDelete(kind)
	after, _ := stoppedAt.(int64)
	for young := 0; young < youngRowsMax; {
		var rows []struct {
			ID int64
			At time.Time
		}
		query := d.Read(ctx).Table(table).Select("id, "+column+" AS at").Where("id > ?", after).Where(condition, values...)
		if err := query.Order("id").Limit(purgeRowsMax).Find(&rows).Error; err != nil {
			return fmt.Errorf("purge %s: %w", table, err)
		}
		var expired []int64
		for _, row := range rows {
			after = row.ID
			if row.At.Before(before) {
				expired = append(expired, row.ID)
			}
		}
		if len(expired) > 0 {
			err := d.Tx(ctx, func(tx *Tx) error {
				return tx.Table(table).Where("id IN ? AND "+column+" < ?", expired, before).Where(condition, values...).Delete(nil).Error
			})
			if err != nil {
				return fmt.Errorf("purge %s: %w", table, err)
			}
		}
		if len(rows) < purgeRowsMax {
			return nil
		}
		young += len(rows) - len(expired)
	}
	purgedUpTo.Store(kind, after)
	return nil
}
