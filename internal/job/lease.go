package job

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"time"

	"orderd/internal/db"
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

// run claims one job, does its work under a lease, and hands it back.
func (r *Runner) run(ctx context.Context, queue Queue, subject string) (dueAgain bool) {
	log := r.Log.With("queue", queue.Name, "subject", subject)
	j, err := r.claim(ctx, db.Key{queue.Name, subject})
	if err != nil {
		if !errors.Is(err, errNotOurs) && ctx.Err() == nil {
			log.Warn("could not claim a job", "error", err)
		}
		return false
	}
	leased, stop := context.WithCancel(ctx)
	go r.renew(leased, stop, j)
	outcome := queue.Work(leased, j)
	stop()
	if outcome != nil && !errors.Is(outcome, ErrNotYet) && ctx.Err() == nil {
		log.Warn("a job failed and will be tried again", "tries", j.Tries, "error", outcome)
	}

	handBack, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
	defer cancel()
	err = r.whileOurs(handBack, j, func(tx *db.Tx, current Job) error {
		dueAgain = current.Woken || ctx.Err() != nil
		if outcome == nil && !current.Woken {
			return table.Delete(tx, table.Key(j))
		}
		_, err := table.Update(tx, table.Key(j), func(j *Job) {
			j.Claim, j.Woken, j.DueAt = "", false, tx.Now
			if !dueAgain {
				j.DueAt = db.Stamp(tx.Now.Add(Backoff(r.RetryBase, j.Tries)))
			}
		})
		return err
	})
	if err != nil && !errors.Is(err, errNotOurs) {
		log.Warn("could not hand a job back; it runs again when its lease ends", "error", err)
	}
	return dueAgain
}

func (r *Runner) claim(ctx context.Context, key db.Key) (j Job, err error) {
	err = r.DB.Batch(ctx, func(tx *db.Tx) error {
		current, found, err := table.Get(tx, key)
		if err != nil {
			return err
		}
		if !found || current.DueAt.After(tx.Now) {
			return errNotOurs
		}
		j, err = table.Update(tx, key, func(j *Job) {
			j.Claim, j.Woken, j.DueAt, j.Tries = rand.Text(), false, tx.Now.Add(lease), j.Tries+1
		})
		return err
	})
	return j, err
}

func (r *Runner) renew(ctx context.Context, lost context.CancelFunc, j Job) {
	for sleep(ctx, lease/3) {
		err := r.whileOurs(ctx, j, func(tx *db.Tx, _ Job) error {
			_, err := table.Update(tx, table.Key(j), func(j *Job) { j.DueAt = tx.Now.Add(lease) })
			return err
		})
		if errors.Is(err, errNotOurs) {
			lost()
		}
	}
}

func (r *Runner) whileOurs(ctx context.Context, j Job, fn func(*db.Tx, Job) error) error {
	return r.DB.Batch(ctx, func(tx *db.Tx) error {
		current, _, err := table.Get(tx, table.Key(j))
		if err != nil {
			return err
		}
		if current.Claim != j.Claim {
			return errNotOurs
		}
		return fn(tx, current)
	})
}
