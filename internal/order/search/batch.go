package search

import (
	"slices"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

const (
	// entriesPerBatch keeps a transaction short, however many terms its orders have.
	entriesPerBatch  = 20_000
	entriesPerInsert = 500
)

// batch is some orders, and the rows that they add to the index.
type batch struct {
	documents []document
	entries   []entry
}

// readBatch reads the orders that a query selects. The caller has locked the cursor.
func readBatch(orders *gorm.DB) (batch, error) {
	documents, err := readDocuments(orders)
	if err != nil {
		return batch{}, err
	}
	return batch{documents: documents, entries: entriesOf(documents)}, nil
}

// fitBatch reads next(size), and halves the size until the batch has few enough rows. It returns that size.
func fitBatch(size int64, next func(size int64) *gorm.DB) (batch, int64, error) {
	for {
		b, err := readBatch(next(size))
		if err != nil {
			return batch{}, 0, err
		}
		if len(b.entries) <= entriesPerBatch || size == 1 {
			return b, size, nil
		}
		size /= 2
	}
}

func (b batch) add(tx *db.Tx) error {
	for some := range slices.Chunk(b.entries, entriesPerInsert) {
		if err := merge(tx, some); err != nil {
			return err
		}
	}
	return widenBlocks(tx, b.documents)
}
