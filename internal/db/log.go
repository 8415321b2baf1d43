package db

import "gorm.io/gorm"

// Append adds a row to a table that is only ever added to. Rows keep their order.
func Append[Row any](tx *Tx, row Row) {
	b := bufferOf(tx.unit, func() *logBuffer[Row] { return &logBuffer[Row]{} })
	length := len(b.rows)
	b.rows = append(b.rows, row)
	tx.undo = append(tx.undo, func() { b.rows = b.rows[:min(length, len(b.rows))] })
}

type logBuffer[Row any] struct{ rows []Row }

func (*logBuffer[Row]) rank() Rank { return RankLog }

func (*logBuffer[Row]) load(*gorm.DB) error { return nil }

func (b *logBuffer[Row]) flush(q *gorm.DB) error {
	if err := insertRows(q, b.rows); err != nil {
		return err
	}
	b.rows = nil
	return nil
}
