package store

import (
	"slices"

	"gorm.io/gorm/clause"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

// hotRow is a row that many orders update: a sale, or a product. A group steps around one that is locked,
// so that it delays only the changes that need it.
type hotRow struct{ column, key string }

// lockOption says what to do about a row that another transaction has locked.
type lockOption string

const (
	waitForLocks lockOption = ""
	skipLocked   lockOption = clause.LockingOptionsSkipLocked
)

// lockedError names the hot rows that a group did not wait for.
type lockedError []hotRow

func (lockedError) Error() string { return "a sale or a product is locked" }

func hotRowsOf(c *order.Change) (rows []hotRow) {
	movements, freesSaleUnit := c.Stock()
	if c.Buyer != nil || freesSaleUnit {
		rows = append(rows, hotRow{"sale_id", c.SaleID})
	}
	for _, m := range movements {
		rows = append(rows, hotRow{"sku", m.SKU})
	}
	return rows
}

// lockHotRows takes sales before products, and each in the order of their keys, which avoids deadlocks.
func lockHotRows(tx *db.Tx, rows []hotRow, ifLocked lockOption) error {
	var skipped lockedError
	for _, table := range []struct{ name, column string }{{"sales", "sale_id"}, {"products", "sku"}} {
		var wanted, got []string
		for _, row := range rows {
			if row.column == table.column {
				wanted = append(wanted, row.key)
			}
		}
		if wanted == nil {
			continue
		}
		slices.Sort(wanted)
		wanted = slices.Compact(wanted)
		err := tx.Table(db.UsingIndex(tx.DB, table.name, "uk_"+table.column)).
			Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate, Options: string(ifLocked)}).
			Where(table.column+" IN ?", wanted).
			Pluck(table.column, &got).Error
		if err != nil {
			return err
		}
		for _, key := range wanted {
			if ifLocked == skipLocked && !slices.Contains(got, key) {
				skipped = append(skipped, hotRow{table.column, key})
			}
		}
	}
	if skipped != nil {
		return skipped
	}
	return nil
}
