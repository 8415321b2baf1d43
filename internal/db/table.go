package db

import (
	"fmt"
	"slices"
)

// Rank is a table's place in the one order in which transactions take rows, so that they rarely deadlock.
type Rank int

const (
	RankRecord Rank = iota
	RankCustomer
	RankOrder
	RankAttempt
	RankPayment
	RankRefund
	RankSale
	RankProduct
	RankCase
	RankDelivery
	RankJob
	RankLog
)

// Key holds the values of one or two key columns.
type Key [2]string

// Table reads and writes the rows of one table by a unique key. Row is a GORM model that
// embeds Serial and has no other Table. A row that a transaction has read is locked until it ends, and every change
// to that row goes through the Table.
type Table[Row any] struct {
	Index   string   // the unique index
	Columns []string // its columns
	Key     func(Row) Key
	Rank    Rank
	// Guard names a column that each UPDATE requires to be as it was read.
	Guard string
	// Immutable rows are read without a lock.
	Immutable bool
}

// Lock reads several rows in one query, in key order.
func (t *Table[Row]) Lock(tx *Tx, keys ...Key) error {
	b, missing := t.buffer(tx), false
	for _, key := range keys {
		if b.held[key] == nil {
			b.wanted, missing = append(b.wanted, key), true
		}
	}
	if missing {
		return tx.fetch(b)
	}
	return nil
}

// Get returns a row as this transaction last left it. Its maps and slices are shared: replace
// them, never write into them.
func (t *Table[Row]) Get(tx *Tx, key Key) (row Row, found bool, err error) {
	if err := t.Lock(tx, key); err != nil {
		return row, false, err
	}
	if current := t.buffer(tx).held[key].current; current != nil {
		return *current, true, nil
	}
	return row, false, nil
}

// Guess is Get for a row that is very likely absent, and that the caller will then insert. It may
// say so without asking. If that was wrong, the unique index refuses the insert, and the caller is
// run again and told the truth. A caller that fails before its insert must look for itself.
func (t *Table[Row]) Guess(tx *Tx, key Key) (row Row, found bool, err error) {
	if tx.unit.hopeful && t.buffer(tx).held[key] == nil {
		return row, false, nil
	}
	return t.Get(tx, key)
}

// Need is Get for a row that must be there; if not, it is errs.NotFound.
func (t *Table[Row]) Need(tx *Tx, noun string, key Key) (Row, error) {
	row, found, err := t.Get(tx, key)
	if err == nil && !found {
		err = NotFound(noun, key[0])
	}
	return row, err
}

// Insert adds a row. If another transaction inserts the same key first, the unique index refuses
// this one, and it is run again and finds that row.
func (t *Table[Row]) Insert(tx *Tx, row Row) error {
	key := t.Key(row)
	if e := t.buffer(tx).held[key]; e != nil && e.current != nil {
		return fmt.Errorf("insert %v: %s has it already", key, t.Index)
	}
	t.set(tx, key, &row)
	return nil
}

// Update applies change to the row as it is now, so that a stale copy can never be written back.
func (t *Table[Row]) Update(tx *Tx, key Key, change func(*Row)) (Row, error) {
	row, found, err := t.Get(tx, key)
	if err != nil {
		return row, err
	}
	if !found {
		return row, fmt.Errorf("update %v: %s has no such row", key, t.Index)
	}
	change(&row)
	t.set(tx, key, &row)
	return row, nil
}

// Delete removes a row, if it is there.
func (t *Table[Row]) Delete(tx *Tx, key Key) error {
	if err := t.Lock(tx, key); err != nil {
		return err
	}
	t.set(tx, key, nil)
	return nil
}

func (t *Table[Row]) set(tx *Tx, key Key, row *Row) {
	b := t.buffer(tx)
	before := b.held[key]
	after := &entry[Row]{current: row}
	if before != nil {
		after.stored = before.stored
	}
	b.held[key] = after
	tx.undo = append(tx.undo, func() { b.held[key] = before })
}

func (t *Table[Row]) buffer(tx *Tx) *tableBuffer[Row] {
	return bufferOf(tx.unit, func() *tableBuffer[Row] { return &tableBuffer[Row]{table: t, held: map[Key]*entry[Row]{}} })
}

func compareKeys(a, b Key) int { return slices.Compare(a[:], b[:]) }
