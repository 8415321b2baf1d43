package db

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// ErrStale means that a row changed between its reading and its update.
var ErrStale = errors.New("the row changed after it was read")

// Edit is a row as it was read, and as it is to be.
type Edit[Row Listed] struct{ Before, After Row }

// Edits pairs the rows that differ between a list and its later self, which may have grown.
func Edits[Row Listed](before, after []Row) (edits []Edit[Row]) {
	for i := range before {
		if !reflect.DeepEqual(&before[i], &after[i]) {
			edits = append(edits, Edit[Row]{Before: before[i], After: after[i]})
		}
	}
	return edits
}

// InsertAll inserts any number of rows.
func InsertAll[Row any](tx *Tx, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	return tx.Create(&rows).Error
}

// UpdateAll writes the columns that differ in any number of rows, with one statement. It returns ErrStale
// unless every row meets the condition, if there is one.
func UpdateAll[Row Listed](tx *Tx, edits []Edit[Row], condition string, values ...any) error {
	if len(edits) == 0 {
		return nil
	}
	statement := gorm.Statement{DB: tx.DB}
	if err := statement.Parse(new(Row)); err != nil {
		return err
	}
	table := statement.Schema
	set := map[string]any{}
	for _, column := range table.DBNames {
		if value, differs := newValues(tx, table.FieldsByDBName[column], edits); differs {
			set[column] = value
		}
	}
	result := tx.Table(UsingIndex(tx.DB, table.Table, "PRIMARY")).Where("id IN ?", idsOf(edits)).Where(condition, values...).Updates(set)
	if result.Error == nil && result.RowsAffected != int64(len(edits)) {
		return ErrStale
	}
	return result.Error
}

// newValues is an expression that gives each row its new value of a column, and leaves the others theirs.
func newValues[Row Listed](tx *Tx, field *schema.Field, edits []Edit[Row]) (_ clause.Expr, differs bool) {
	in := func(row *Row) any {
		return reflect.ValueOf(row).Elem().FieldByIndex(field.StructField.Index).Addr().Interface()
	}
	var arguments []any
	sameForAll := true
	for i := range edits {
		before, after := &edits[i].Before, &edits[i].After
		if reflect.DeepEqual(in(before), in(after)) {
			sameForAll = false
			continue
		}
		value, _ := field.ValueOf(tx.Statement.Context, reflect.ValueOf(after))
		arguments = append(arguments, edits[i].Before.serial(), value)
		sameForAll = sameForAll && reflect.DeepEqual(in(after), in(&edits[0].After))
	}
	if sameForAll {
		return gorm.Expr("?", arguments[1]), true
	}
	cases := strings.Repeat(" WHEN ? THEN ?", len(arguments)/2)
	return gorm.Expr("CASE id"+cases+" ELSE ? END", append(arguments, clause.Column{Name: field.DBName})...), arguments != nil
}

// PerEdit is an expression that has values[i] for the row of edits[i].
func PerEdit[Row Listed](edits []Edit[Row], values []int64) clause.Expr {
	return PerRow("id", idsOf(edits), values)
}

// PerRow is an expression that has values[i] for the row whose column is keys[i]. If they are all the same, it is just that value.
func PerRow[Key any, Value cmp.Ordered](column string, keys []Key, values []Value) clause.Expr {
	if len(values) > 0 && slices.Min(values) == slices.Max(values) {
		return gorm.Expr("?", values[0])
	}
	var arguments []any
	for i, key := range keys {
		arguments = append(arguments, key, values[i])
	}
	return gorm.Expr("CASE "+column+strings.Repeat(" WHEN ? THEN ?", len(keys))+" END", arguments...)
}

func idsOf[Row Listed](edits []Edit[Row]) []int64 {
	ids := make([]int64, len(edits))
	for i := range edits {
		ids[i] = edits[i].Before.serial()
	}
	return ids
}
