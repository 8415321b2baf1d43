package db

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm/clause"
)

// HotRow names a row that many writes update, such as a product's stock. A group commit steps around
// one that is locked, so that it delays only the writes that need it.
type HotRow struct {
	Table  string
	Column string // It has a unique index named uk_ and the column.
	Key    string
}

// Contended is implemented by the rows of a step that updates a hot row.
type Contended interface{ HotRow() HotRow }

// HotRow lets a row be named by itself, for Needs.
func (r HotRow) HotRow() HotRow { return r }

// Needs is a step that writes nothing. It has a group commit step around the row if that is locked.
func Needs(row HotRow) Step {
	return NewStep("need "+row.Table, func(*Tx, []HotRow) error { return nil }, row)
}

const (
	waitForLocks = ""
	skipLocked   = clause.LockingOptionsSkipLocked
)

// lockHotRows locks rows in the order of their keys, and reports which of them it got.
func lockHotRows(tx *Tx, rows []HotRow, option string) (map[HotRow]bool, error) {
	keysOf := map[HotRow][]string{}
	for _, row := range rows {
		column := HotRow{Table: row.Table, Column: row.Column}
		keysOf[column] = append(keysOf[column], row.Key)
	}
	byTable := func(a, b HotRow) int { return cmp.Compare(a.Table, b.Table) }

	got := map[HotRow]bool{}
	for _, row := range slices.SortedFunc(maps.Keys(keysOf), byTable) {
		var locked []string
		err := tx.Table(UsingIndex(tx.DB, row.Table, "uk_"+row.Column)).
			Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate, Options: option}).
			Where(row.Column+" IN ?", slices.Compact(slices.Sorted(slices.Values(keysOf[row])))).
			Pluck(row.Column, &locked).Error
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", row.Table, err)
		}
		for _, key := range locked {
			got[HotRow{Table: row.Table, Column: row.Column, Key: key}] = true
		}
	}
	return got, nil
}
