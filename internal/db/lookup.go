package db

import (
	"fmt"

	"gorm.io/gorm"
)

// Lookup finds rows by a column that is not unique, without leaving a batch. It takes no lock and
// may miss the transaction's own writes, so it serves to learn which keys to get from a Table.
type Lookup[Row any] struct {
	Column string
	Value  func(Row) string
	Rank   Rank
}

// All returns the rows that have the value, oldest first.
func (l *Lookup[Row]) All(tx *Tx, value string) ([]Row, error) {
	b := bufferOf(tx.unit, func() *lookupBuffer[Row] { return &lookupBuffer[Row]{lookup: l, found: map[string][]Row{}} })
	if _, known := b.found[value]; !known {
		b.wanted = append(b.wanted, value)
		if err := tx.fetch(b); err != nil {
			return nil, err
		}
	}
	return b.found[value], nil
}

type lookupBuffer[Row any] struct {
	lookup *Lookup[Row]
	found  map[string][]Row
	wanted []string
}

func (b *lookupBuffer[Row]) rank() Rank { return b.lookup.Rank }

func (b *lookupBuffer[Row]) load(q *gorm.DB) error {
	var rows []Row
	if err := q.Where(b.lookup.Column+" IN ?", b.wanted).Order(b.lookup.Column + ", id").Find(&rows).Error; err != nil {
		return fmt.Errorf("look up %T: %w", rows, err)
	}
	for _, value := range b.wanted {
		b.found[value] = nil
	}
	for _, row := range rows {
		value := b.lookup.Value(row)
		b.found[value] = append(b.found[value], row)
	}
	b.wanted = nil
	return nil
}

func (*lookupBuffer[Row]) flush(*gorm.DB) error { return nil }
