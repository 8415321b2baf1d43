package search

// The index is sorted by block, and then by term. A block is a run of consecutive order ids. In one sorted
// list of all terms, the newest orders of a common prefix could only be found by reading all its entries.
// Here they are in the newest block, and a rare prefix costs one seek in each block. New entries also go to
// one small part of the table.

import (
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/internal/platform/db"
)

// ordersPerBlock is part of the stored format.
const ordersPerBlock = 8192

func blockOf(orderID int64) int64 { return orderID / ordersPerBlock }

// block says when its orders were made, so that a search with dates can skip it.
type block struct {
	Block           int64 `gorm:"primaryKey;autoIncrement:false"`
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

func widenBlocks(tx *db.Tx, documents []document) error {
	times := map[int64][]time.Time{}
	for _, doc := range documents {
		times[blockOf(doc.ID)] = append(times[blockOf(doc.ID)], doc.CreatedAt)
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
		if found && widened.FirstAt.Equal(stored.FirstAt) && widened.LastAt.Equal(stored.LastAt) {
			continue
		}
		if err := tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&widened).Error; err != nil {
			return err
		}
	}
	return nil
}
