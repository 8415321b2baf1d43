package db

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/platform/errs"
)

// Find returns the row that a query selects, if there is one.
func Find[Row any](q *gorm.DB) (row Row, found bool, err error) {
	result := q.Limit(1).Find(&row)
	return row, result.RowsAffected == 1, result.Error
}

// One returns the row whose column has the value, or errs.NotFound with the noun in its detail.
func One[Row any](q *gorm.DB, noun, column, value string) (Row, error) {
	row, found, err := Find[Row](q.Where(column+" = ?", value))
	if err != nil {
		return row, err
	}
	if !found {
		return row, NotFound(noun, value)
	}
	return row, nil
}

// NotFound is the refusal for a row that is not there.
func NotFound(noun, name string) error {
	return errs.New(errs.NotFound, "there is no %s %.80q", noun, name)
}

// ForUpdate starts a query that locks the rows it reads until the transaction ends.
func (tx *Tx) ForUpdate() *gorm.DB {
	return tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
}

// UsingIndex names a table together with the index that MySQL must read it by. Left to itself it
// scans small tables, and then waits for the locks on rows that it does not even want.
func UsingIndex(q *gorm.DB, table, index string) string {
	if q.Name() == "mysql" {
		return table + " FORCE INDEX (" + index + ")"
	}
	return table
}

// DeleteUsingIndex starts a DELETE. MySQL takes an index hint only in the form that names its target.
func DeleteUsingIndex(q *gorm.DB, table, index string) string {
	if q.Name() == "mysql" {
		return "DELETE " + table + " FROM " + UsingIndex(q, table, index)
	}
	return "DELETE FROM " + table
}
