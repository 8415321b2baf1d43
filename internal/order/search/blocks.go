package search

// The index is sorted by block, then term, then order. A block is a run of consecutive order ids. In one
// sorted list of all terms, the newest orders of a common prefix could only be found by reading all its
// entries. Here they are in the newest block, and a rare prefix costs one seek in each block. New entries
// also go to one small part of the table.

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/order"
	"orderd/internal/platform/db"
)

const (
	// ordersPerBlock is part of the stored format.
	ordersPerBlock = 8192
	// A look-up stops at the block in which it reaches so many entries.
	entriesPerLookUp = 200
	entriesPerInsert = 500
)

func blockOf(orderID int64) int64 { return orderID / ordersPerBlock }

// block says when its orders were made, so that a search with dates can skip it.
type block struct {
	Block           int64
	FirstAt, LastAt time.Time
}

func (block) TableName() string { return "search_blocks" }

// listBlocks returns the blocks that a page could have orders from, newest first.
func listBlocks(q *gorm.DB, f order.Filter, before int64) (blocks []int64, err error) {
	q = q.Model(&block{})
	if before > 0 {
		q = q.Where("block <= ?", blockOf(before))
	}
	if !f.From.IsZero() {
		q = q.Where("last_at >= ?", db.Stamp(f.From))
	}
	if !f.To.IsZero() {
		q = q.Where("first_at < ?", db.Stamp(f.To))
	}
	err = q.Order("block DESC").Pluck("block", &blocks).Error
	return blocks, err
}

// lookUp returns every order that has a term in the spans, from as many of the first blocks as it takes to
// find a few pages. It also returns the blocks that it has left.
func lookUp(q *gorm.DB, blocks []int64, spans []span) (ids, left []int64, err error) {
	taken := blocks
	for _, s := range spans {
		var some []int64
		if err := entries(q, taken, s).Order("block DESC").Limit(entriesPerLookUp).Pluck("order_id", &some).Error; err != nil {
			return nil, nil, err
		}
		if len(some) == entriesPerLookUp {
			// Within a block the entries are not in order of age, so the last one must be read whole.
			last := slices.Index(taken, blockOf(some[len(some)-1]))
			taken = taken[:last+1]
			ids = append(ids, some...)
			if err := entries(q, taken[last:], s).Pluck("order_id", &some).Error; err != nil {
				return nil, nil, err
			}
		}
		ids = append(ids, some...)
	}

	// An earlier span may have reached further back than a later one did.
	oldest := taken[len(taken)-1]
	ids = slices.DeleteFunc(ids, func(id int64) bool { return blockOf(id) < oldest })
	return ids, blocks[len(taken):], nil
}

func entries(q *gorm.DB, blocks []int64, s span) *gorm.DB {
	return q.Table(db.UsingIndex(q, "search_terms", "PRIMARY")).Where("block IN ? AND term >= ? AND term < ?", blocks, s.from, s.to)
}

// add indexes the orders that a query selects. The caller has locked the cursor.
func add(tx *db.Tx, orders *gorm.DB) error {
	documents, err := readDocuments(orders)
	if err != nil {
		return err
	}
	if err := insertTerms(tx, documents); err != nil {
		return err
	}
	return widenBlocks(tx, documents)
}

// insertTerms skips the entries that are there already, as most are after an edit.
func insertTerms(tx *db.Tx, documents []document) error {
	const columns = 3
	var values []any
	for _, doc := range documents {
		for _, term := range doc.terms() {
			values = append(values, blockOf(doc.ID), clip(term), doc.ID)
		}
	}
	insert := "INSERT OR IGNORE"
	if tx.Name() == "mysql" {
		insert = "INSERT IGNORE"
	}
	for some := range slices.Chunk(values, columns*entriesPerInsert) {
		rows := "(?,?,?)" + strings.Repeat(",(?,?,?)", len(some)/columns-1)
		if err := tx.Exec(insert+" INTO search_terms (block, term, order_id) VALUES "+rows, some...).Error; err != nil {
			return err
		}
	}
	return nil
}

func widenBlocks(tx *db.Tx, documents []document) error {
	times := map[int64][]time.Time{}
	for _, doc := range documents {
		times[blockOf(doc.ID)] = append(times[blockOf(doc.ID)], doc.CreatedAt)
	}
	overwrite := clause.OnConflict{
		Columns:   []clause.Column{{Name: "block"}},
		DoUpdates: clause.AssignmentColumns([]string{"first_at", "last_at"}),
	}
	for number, made := range times {
		stored, found, err := db.Find[block](tx.Where("block = ?", number))
		if err != nil {
			return err
		}
		if found {
			made = append(made, stored.FirstAt, stored.LastAt)
		}
		widened := block{
			Block:   number,
			FirstAt: db.Stamp(slices.MinFunc(made, time.Time.Compare)),
			LastAt:  db.Stamp(slices.MaxFunc(made, time.Time.Compare)),
		}
		if err := tx.Clauses(overwrite).Create(&widened).Error; err != nil {
			return err
		}
	}
	return nil
}

// remove deletes every term that the orders have ever had. No index leads from an order to its terms,
// since each new order would pay for it, so this reads their blocks through.
func remove(tx *db.Tx, orderIDs []int64) error {
	var blocks []int64
	for _, id := range orderIDs {
		blocks = append(blocks, blockOf(id))
	}
	return tx.Exec(db.DeleteUsingIndex(tx.DB, "search_terms", "PRIMARY")+" WHERE block IN ? AND order_id IN ?", blocks, orderIDs).Error
}
