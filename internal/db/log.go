package db

import "gorm.io/gorm"

// Append adds a row to a table that is only ever added to. Rows keep their order.
func Append[Row any](tx *Tx, row Row) { AppendThen(tx, row, nil) }

// AppendThen is Append, and has the transaction call then once for all the rows that it inserts
// together. They have their ids by then.
func AppendThen[Row any](tx *Tx, row Row, then func(*gorm.DB, []Row) error) {
	b := bufferOf(tx.unit, func() *logBuffer[Row] { return &logBuffer[Row]{then: then} })
	length := len(b.rows)
	b.rows = append(b.rows, row)
	tx.undo = append(tx.undo, func() { b.rows = b.rows[:min(length, len(b.rows))] })
}

type logBuffer[Row any] struct {
	rows []Row
	then func(*gorm.DB, []Row) error
}

func (*logBuffer[Row]) rank() Rank { return RankLog }

func (*logBuffer[Row]) load(*gorm.DB) error { return nil }

func (b *logBuffer[Row]) flush(q *gorm.DB) error {
	err := insertRows(q, b.rows)
	if err == nil && len(b.rows) > 0 && b.then != nil {
		err = b.then(q, b.rows)
	}
	if err == nil {
		b.rows = nil
	}
	return err
}
