package job

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"orderd/internal/platform/db"
)

// ErrClaimed means that a worker is running the job, or that someone else holds it.
var ErrClaimed = errors.New("the job is claimed")

// Hold claims a job, due or not, so that no worker on any instance runs it for a while. It reports
// false if there is no such job. A hold that is not released lapses like any lease.
func Hold(ctx context.Context, d *db.DB, queue, subject string, span time.Duration) (held Job, found bool, err error) {
	err = d.Tx(ctx, func(tx *db.Tx) (err error) {
		held, found, err = lock(tx, queue, subject)
		if !found {
			return err
		}
		if held.Claim != "" && held.DueAt.After(tx.Now) {
			return ErrClaimed
		}
		held.Claim = rand.Text()
		held.DueAt = db.Stamp(tx.Now.Add(span))
		return tx.Select("claim", "due_at").Updates(&held).Error
	})
	return held, found, err
}

// StillHeld reports whether no worker has claimed a job since Hold. None can until the transaction ends.
func StillHeld(tx *db.Tx, held Job) (bool, error) {
	current, found, err := lock(tx, held.Queue, held.Subject)
	return found && current.Claim == held.Claim, err
}

// Release ends a hold, and makes the job due.
func Release(ctx context.Context, d *db.DB, held Job) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE jobs SET claim = '', due_at = ? WHERE id = ? AND claim = ?", tx.Now, held.ID, held.Claim).Error
	})
}
