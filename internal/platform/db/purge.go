package db

import (
	"context"
	"fmt"
	"time"
)

const purgeRowsMax = 500

// Purge deletes the rows whose column is before a time, and that meet the condition if there is
// one. It walks from the oldest id and stops where the rows get younger, so it needs no index, and
// it commits every few hundred rows, so it holds no lock for long.
func (d *DB) Purge(ctx context.Context, table, column string, before time.Time, condition string) error {
	for after := int64(0); ; {
		var rows []struct {
			ID int64
			At time.Time
		}
		query := d.Read(ctx).Table(table).Select("id, "+column+" AS at").Where("id > ?", after).Where(condition)
		if err := query.Order("id").Limit(purgeRowsMax).Find(&rows).Error; err != nil {
			return fmt.Errorf("purge %s: %w", table, err)
		}
		var expired []int64
		for _, row := range rows {
			if row.At.Before(before) {
				expired, after = append(expired, row.ID), row.ID
			}
		}
		if len(expired) == 0 {
			return nil
		}
		err := d.Tx(ctx, func(tx *Tx) error {
			return tx.Table(table).Where("id IN ?", expired).Where(condition).Delete(nil).Error
		})
		if err != nil {
			return fmt.Errorf("purge %s: %w", table, err)
		}
	}
}
