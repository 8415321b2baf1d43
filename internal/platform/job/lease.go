package job

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"

	"gorm.io/gorm/clause"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
)

const (
	lease      = 10 * time.Second
	backoffMax = time.Hour
)

var errNotOurs = errors.New("another worker has the job")

// Backoff is the pause after so many tries: base, then doubling up to an hour, less a little jitter.
func Backoff(base time.Duration, tries int64) time.Duration {
	pause := base
	for ; tries > 1 && pause < backoffMax; tries-- {
		pause *= 2
	}
	pause = min(pause, backoffMax)
	return pause - mathrand.N(pause/10+1)
}

// claim leases those of the jobs that are still due, and that no other instance is claiming.
func (r *Runner) claim(ctx context.Context, ids []int64) ([]Job, error) {
	var jobs []Job
	err := r.DB.Tx(ctx, func(tx *db.Tx) error {
		table := db.UsingIndex(tx.DB, "jobs", "PRIMARY")
		skipLocked := clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked}
		err := tx.Table(table).Clauses(skipLocked).Where("id IN ? AND due_at <= ?", ids, tx.Now).Find(&jobs).Error
		if err != nil {
			return err
		}
		if len(jobs) == 0 {
			return nil
		}
		claim := rand.Text()
		for i := range jobs {
			jobs[i].Claim = claim
			jobs[i].Tries++
		}
		return tx.Exec("UPDATE "+table+" SET claim = ?, woken = FALSE, due_at = ?, tries = tries + 1 WHERE id IN ?",
			claim, tx.Now.Add(lease), idsOf(jobs)).Error
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

func idsOf(jobs []Job) []int64 {
	ids := make([]int64, len(jobs))
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return ids
}

// run does a claimed job's work while it renews the lease, and then hands the job back.
func (r *Runner) run(ctx context.Context, queue Queue, j Job) (dueAgain bool) {
	log := r.Log.With("queue", j.Queue, "subject", j.Subject)
	leased, stop := context.WithCancel(ctx)
	go r.renew(leased, stop, j)
	failure := errs.CatchPanic(func() error { return queue.Work(leased, j) })
	stop()

	stopping := ctx.Err() != nil
	if failure != nil && !errors.Is(failure, ErrNotYet) && !stopping {
		log.Warn("a job failed and will be tried again", "tries", j.Tries, "error", failure)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
	defer cancel()
	dueAgain, err := r.handBack(ctx, j, failure, stopping)
	if err != nil && !errors.Is(err, errNotOurs) {
		log.Warn("could not hand a job back; it runs again when its lease ends", "error", err)
	}
	return dueAgain
}

// handBack deletes a job that is finished, and otherwise sets the time of its next run.
func (r *Runner) handBack(ctx context.Context, j Job, failure error, stopping bool) (dueAgain bool, err error) {
	err = r.DB.Tx(ctx, func(tx *db.Tx) error {
		current, ours, err := db.Find[Job](tx.ForUpdate().Where("id = ? AND claim = ?", j.ID, j.Claim))
		if err != nil {
			return err
		}
		if !ours {
			return errNotOurs
		}
		if failure == nil && !current.Woken {
			return tx.Delete(&current).Error
		}
		dueAgain = current.Woken || stopping
		due := tx.Now
		if !dueAgain {
			due = db.Stamp(due.Add(r.pauseAfter(failure, current.Tries)))
		}
		if by, ok := errors.AsType[*deadlineError](failure); ok && by.deadline.Before(due) {
			due = db.Stamp(by.deadline)
		}
		return tx.Exec("UPDATE jobs SET claim = '', woken = FALSE, due_at = ? WHERE id = ?", due, j.ID).Error
	})
	return dueAgain, err
}

func (r *Runner) pauseAfter(failure error, tries int64) time.Duration {
	pause := Backoff(r.RetryBase, tries)
	if asked, ok := errors.AsType[Postponed](failure); ok {
		return max(pause, min(asked.Pause, backoffMax))
	}
	return pause
}

// renew extends a job's lease until ctx ends, and calls lost if another worker has taken the job.
func (r *Runner) renew(ctx context.Context, lost context.CancelFunc, j Job) {
	for sleep(ctx, lease/3) {
		err := r.DB.Tx(ctx, func(tx *db.Tx) error {
			result := tx.Exec("UPDATE jobs SET due_at = ? WHERE id = ? AND claim = ?", tx.Now.Add(lease), j.ID, j.Claim)
			if result.Error == nil && result.RowsAffected == 0 {
				return errNotOurs
			}
			return result.Error
		})
		if errors.Is(err, errNotOurs) {
			lost()
		}
	}
}
