package job

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"orderd/internal/db"
)

// ErrClaimed means that a worker is running the job, or that someone else holds it.
var ErrClaimed = errors.New("the job is claimed")

// Hold claims a job, due or not, so that no worker on any instance runs it for a while. It reports
// false if there is no such job. A hold that is not released lapses like any lease.
func Hold(ctx context.Context, d *db.DB, queue, subject string, span time.Duration) (held Job, found bool, err error) {
	key := db.Key{queue, subject}
	err = d.Batch(ctx, func(tx *db.Tx) (err error) {
		held, found, err = table.Get(tx, key)
		if err != nil {
			return err
		}
		if !found {
			return nil
		}
		if held.Claim != "" && held.DueAt.After(tx.Now) {
			return ErrClaimed
		}
		held, err = table.Update(tx, key, func(j *Job) {
			j.Claim = rand.Text()
			j.DueAt = db.Stamp(tx.Now.Add(span))
		})
		return err
	})
	return held, found, err
}

// StillHeld reports whether no worker has claimed a job since Hold. None can until the transaction ends.
func StillHeld(tx *db.Tx, held Job) (bool, error) {
	current, found, err := table.Get(tx, table.Key(held))
	return found && current.Claim == held.Claim, err
}

// Release ends a hold, and makes the job due.
func Release(ctx context.Context, d *db.DB, held Job) error {
	return d.Batch(ctx, func(tx *db.Tx) error {
		ours, err := StillHeld(tx, held)
		if err != nil {
			return err
		}
		if !ours {
			return nil
		}
		_, err = table.Update(tx, table.Key(held), func(j *Job) {
			j.Claim = ""
			j.DueAt = tx.Now
		})
		return err
	})
}
