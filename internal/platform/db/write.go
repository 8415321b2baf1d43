package db

import (
	"slices"
	"strings"
)

// Write is a change that has been decided from plain reads, and not yet made: the rows to insert and
// the conditional updates, in order. DB.Commit and Tx.Apply take the same value.
type Write []Step

// Step is one statement of a Write, together with the rows that it is for.
type Step interface {
	name() string
	hotRows() []HotRow
	// runAll runs the statement once, for the rows of all these steps. They have this step's name.
	runAll(tx *Tx, steps []Step) error
}

// NewStep pairs rows with the function that writes them. The function may be given the rows of many
// callers at once, and is not called for none. A name must always go with the same function.
func NewStep[Row any](name string, write func(*Tx, []Row) error, rows ...Row) Step {
	return step[Row]{statement: name, write: write, rows: rows}
}

type step[Row any] struct {
	statement string
	write     func(*Tx, []Row) error
	rows      []Row
}

func (s step[Row]) name() string { return s.statement }

func (s step[Row]) hotRows() []HotRow {
	var hot []HotRow
	for _, row := range s.rows {
		if contended, ok := any(row).(Contended); ok {
			hot = append(hot, contended.HotRow())
		}
	}
	return hot
}

func (s step[Row]) runAll(tx *Tx, steps []Step) error {
	// The rows are copied, so that ids from a transaction that rolls back never reach the next try.
	var rows []Row
	for _, other := range steps {
		rows = append(rows, other.(step[Row]).rows...)
	}
	if len(rows) == 0 {
		return nil
	}
	return s.write(tx, rows)
}

// Apply makes a write inside this transaction.
func (tx *Tx) Apply(w Write) error { return applyTogether(tx, []Write{w}) }

// applyTogether makes writes of one shape, with one statement for each step.
func applyTogether(tx *Tx, writes []Write) error {
	for i, first := range writes[0] {
		steps := make([]Step, len(writes))
		for j, w := range writes {
			steps[j] = w[i]
		}
		if err := first.runAll(tx, steps); err != nil {
			return err
		}
	}
	return nil
}

// shape is the same for writes that have the same steps, and can therefore share their statements.
func (w Write) shape() string {
	names := make([]string, len(w))
	for i, s := range w {
		names[i] = s.name()
	}
	return strings.Join(names, ", ")
}

func (w Write) hotRows() []HotRow {
	var hot []HotRow
	for _, s := range w {
		hot = slices.Concat(hot, s.hotRows())
	}
	return hot
}
