package db

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// rowsPerStatement keeps a statement within both engines' limits on size and nesting.
const rowsPerStatement = 256

// entry is a row as the database has it and as the transaction wants it; nil means absent.
type entry[Row any] struct{ stored, current *Row }

// tableBuffer turns what a unit does with one Table into a few statements of many rows each.
type tableBuffer[Row any] struct {
	table  *Table[Row]
	held   map[Key]*entry[Row]
	wanted []Key
}

func (b *tableBuffer[Row]) rank() Rank { return b.table.Rank }

func (b *tableBuffer[Row]) load(q *gorm.DB) error {
	model, err := schemaOf[Row](q)
	if err != nil {
		return err
	}
	wanted := slices.Compact(slices.SortedFunc(slices.Values(b.wanted), compareKeys))
	b.wanted = nil
	for keys := range slices.Chunk(wanted, rowsPerStatement) {
		condition, values := matchKeys(b.table.Columns, keys)
		query := q.Table(UsingIndex(q, model.Table, b.table.Index)).Where(condition, values...)
		if !b.table.Immutable {
			query = query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
		}
		var rows []Row
		if err := query.Find(&rows).Error; err != nil {
			return fmt.Errorf("read %s: %w", model.Table, err)
		}
		for i, row := range rows {
			if key := b.table.Key(row); b.held[key] == nil {
				b.held[key] = &entry[Row]{&rows[i], &rows[i]}
			}
		}
		for _, key := range keys {
			if b.held[key] == nil {
				b.held[key] = &entry[Row]{}
			}
		}
	}
	return nil
}

func (b *tableBuffer[Row]) flush(q *gorm.DB) error {
	var inserted []Row
	var updated, deleted []Key
	// In key order, so that two transactions that insert the same keys wait instead of deadlocking.
	for _, key := range slices.SortedFunc(maps.Keys(b.held), compareKeys) {
		switch e := b.held[key]; {
		case e == nil || e.stored == e.current:
		case e.stored == nil:
			inserted = append(inserted, *e.current)
		case e.current == nil:
			deleted = append(deleted, key)
		default:
			updated = append(updated, key)
		}
	}
	if err := insertRows(q, inserted); err != nil {
		return err
	}
	for keys := range slices.Chunk(updated, rowsPerStatement) {
		if err := b.update(q, keys); err != nil {
			return err
		}
	}
	for keys := range slices.Chunk(deleted, rowsPerStatement) {
		if err := b.delete(q, keys); err != nil {
			return err
		}
	}
	for _, e := range b.held {
		if e != nil {
			e.stored = e.current
		}
	}
	return nil
}

// update writes the changed columns of many rows in one conditional UPDATE. For one order that is
//
//	UPDATE orders SET status = ?, version = ? WHERE order_no IN (?) AND version = ?
func (b *tableBuffer[Row]) update(q *gorm.DB, keys []Key) error {
	model, err := schemaOf[Row](q)
	if err != nil {
		return err
	}
	stored, current := make([]reflect.Value, len(keys)), make([]reflect.Value, len(keys))
	for i, key := range keys {
		stored[i], current[i] = reflect.ValueOf(b.held[key].stored).Elem(), reflect.ValueOf(b.held[key].current).Elem()
	}
	changes := map[string]any{}
	for _, field := range model.Fields {
		same := func(x, y reflect.Value) bool { return sameField(field, x, y) }
		if !field.PrimaryKey && !slices.EqualFunc(stored, current, same) {
			changes[field.DBName] = b.valuePerRow(q, field, keys, current)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	condition, values := matchKeys(b.table.Columns, keys)
	query := q.Table(UsingIndex(q, model.Table, b.table.Index)).Where(condition, values...)
	if guard := b.table.Guard; guard != "" {
		query = query.Where(guard+" = ?", b.valuePerRow(q, model.LookUpField(guard), keys, stored))
	}
	result := query.Updates(changes)
	if result.Error == nil && result.RowsAffected != int64(len(keys)) {
		result.Error = errStale
	}
	if result.Error != nil {
		return fmt.Errorf("update %s: %w", model.Table, result.Error)
	}
	return nil
}

// valuePerRow is an SQL expression that gives each row its own value of a field.
func (b *tableBuffer[Row]) valuePerRow(q *gorm.DB, field *schema.Field, keys []Key, rows []reflect.Value) clause.Expr {
	valueOf := func(row reflect.Value) any {
		value, _ := field.ValueOf(q.Statement.Context, row)
		return value
	}
	if !slices.ContainsFunc(rows, func(row reflect.Value) bool { return !sameField(field, rows[0], row) }) {
		return gorm.Expr("?", valueOf(rows[0]))
	}
	var values []any
	for i, key := range keys {
		for column := range b.table.Columns {
			values = append(values, key[column])
		}
		values = append(values, valueOf(rows[i]))
	}
	when := " WHEN " + strings.Join(b.table.Columns, " = ? AND ") + " = ? THEN ?"
	return gorm.Expr("CASE"+strings.Repeat(when, len(keys))+" END", values...)
}

func sameField(field *schema.Field, x, y reflect.Value) bool {
	return reflect.DeepEqual(x.FieldByIndex(field.StructField.Index).Interface(), y.FieldByIndex(field.StructField.Index).Interface())
}

func (b *tableBuffer[Row]) delete(q *gorm.DB, keys []Key) error {
	model, err := schemaOf[Row](q)
	if err != nil {
		return err
	}
	condition, values := matchKeys(b.table.Columns, keys)
	return q.Exec(DeleteUsingIndex(q, model.Table, b.table.Index)+" WHERE "+condition, values...).Error
}

// matchKeys is the condition for some sorted keys, in a form that both engines answer from an index.
func matchKeys(columns []string, keys []Key) (string, []any) {
	last := len(columns) - 1
	var terms []string
	var values []any
	for len(keys) > 0 {
		term, prefix := columns[last]+" IN ?", keys[0][0]
		if last > 0 {
			term, values = "("+columns[0]+" = ? AND "+term+")", append(values, prefix)
		}
		var names []string
		for ; len(keys) > 0 && (last == 0 || keys[0][0] == prefix); keys = keys[1:] {
			names = append(names, keys[0][last])
		}
		terms, values = append(terms, term), append(values, names)
	}
	return "(" + strings.Join(terms, " OR ") + ")", values
}

func schemaOf[Row any](q *gorm.DB) (*schema.Schema, error) {
	statement := gorm.Statement{DB: q}
	err := statement.Parse(new(Row))
	return statement.Schema, err
}
