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

	"orderd/internal/platform/db"
)

const (
	// ordersPerBlock is part of the stored format.
	ordersPerBlock = 8192
	// A look-up stops at the block in which it reaches entriesPerLookUp, and takes entriesPerBlock from that.
	entriesPerLookUp = 200
	entriesPerBlock  = 400
	entriesPerInsert = 500
)

func blockOf(orderID int64) int64 { return orderID / ordersPerBlock }

// block says when its orders were made, so that a search with dates can skip it.
type block struct {
	Block           int64
	FirstAt, LastAt time.Time
}

func (block) TableName() string { return "search_blocks" }

// listBlocks returns the blocks that have orders from a range of dates, newest first.
func listBlocks(q *gorm.DB, from, to time.Time) (blocks []int64, err error) {
	q = q.Model(&block{})
	if !from.IsZero() {
		q = q.Where("last_at >= ?", db.Stamp(from))
	}
	if !to.IsZero() {
		q = q.Where("first_at < ?", db.Stamp(to))
	}
	err = q.Order("block DESC").Pluck("block", &blocks).Error
	return blocks, err
}

// lookUp returns a few pages' worth of the newest orders before an id that have a term in a span. It has
// every such order from the id floor up, so a floor of 0 means that there are no more.
func lookUp(q *gorm.DB, blocks []int64, s span, before int64) (ids []int64, floor int64, err error) {
	entries := func(blocks ...int64) *gorm.DB {
		return q.Table(db.UsingIndex(q, "search_terms", "PRIMARY")).
			Where("block IN ? AND term >= ? AND term < ? AND order_id < ?", blocks, s.from, s.to, before)
	}
	if err := entries(blocks...).Order("block DESC").Limit(entriesPerLookUp).Pluck("order_id", &ids).Error; err != nil {
		return nil, 0, err
	}
	if len(ids) < entriesPerLookUp {
		return ids, 0, nil
	}

	// The limit cut the last block off in order of terms, so that block is read again in order of age.
	last := blockOf(ids[len(ids)-1])
	var newest []int64
	if err := entries(last).Order("order_id DESC").Limit(entriesPerBlock).Pluck("order_id", &newest).Error; err != nil {
		return nil, 0, err
	}
	floor = last * ordersPerBlock
	if len(newest) == entriesPerBlock {
		floor = newest[len(newest)-1]
	}
	return append(ids, newest...), floor, nil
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
