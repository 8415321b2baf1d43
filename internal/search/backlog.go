package search

// An upgrade that changes the terms empties the index. The orders that were there are then its backlog.

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

const (
	backlogPerRound = 500
	// backlogPause leaves the database to today's orders between two batches of old ones.
	backlogPause = 10 * time.Millisecond
)

// ErrIndexing refuses a search whose answer could lack orders.
var ErrIndexing = errs.New(errs.Unavailable,
	"older orders are still being indexed after an upgrade, so a search could miss them; try again in a few minutes")

// readBacklog returns the highest id that has yet to be indexed, or 0.
func readBacklog(q *gorm.DB) (lastID int64, err error) {
	err = q.Raw("SELECT last_id FROM search_backlog").Scan(&lastID).Error
	return lastID, err
}

// Backlog indexes the orders that are older than the index.
func Backlog(d *db.DB) job.Task {
	return job.Task{Name: "index older orders", Every: 3 * time.Second, Do: func(ctx context.Context) error {
		if lastID, err := readBacklog(d.Read(ctx)); err != nil || lastID == 0 {
			return err
		}
		if err := d.Tx(ctx, indexBacklog); err != nil {
			return err
		}
		time.Sleep(backlogPause)
		return job.ErrMore
	}}
}

func indexBacklog(tx *db.Tx) error {
	if err := lockIndex(tx); err != nil {
		return err
	}
	lastID, err := readBacklog(tx.DB)
	if err != nil {
		return err
	}
	documents, err := index(tx, tx.Table("orders").Where("id <= ?", lastID).Order("id DESC").Limit(backlogPerRound), allAspects)
	if err != nil {
		return err
	}
	var left int64
	if len(documents) == backlogPerRound {
		left = documents[backlogPerRound-1].ID - 1
	}
	return tx.Exec("UPDATE search_backlog SET last_id = ?", left).Error
}
