// Package job runs background work from the database, so that any number of instances share it,
// a crash loses none of it, and Redis is not needed for it.
package job

import (
	"context"
	"errors"
	"time"

	"orderd/internal/platform/db"
)

// Job is work to do on one subject. It is scheduled in the transaction that calls for it.
type Job struct {
	db.Serial
	Queue   string
	Subject string
	// Lane is the gateway or receiver that the work waits for. A slow lane holds up no other.
	Lane string
	// DueAt is when to run; for a claimed job, the end of its lease.
	DueAt time.Time
	Claim string
	// Woken is set when a claimed job is scheduled again: its current run may be out of date.
	Woken bool
	// Tries counts claims, so it includes runs that a crash cut short.
	Tries     int64
	CreatedAt time.Time
}

// ErrNotYet is how work asks to be run again later, without anything being wrong.
var ErrNotYet = errors.New("not finished yet")

// AgainBy is how work that is not finished keeps a deadline: its back-off ends by then at the latest.
// The cause is ErrNotYet, or whatever went wrong.
func AgainBy(deadline time.Time, cause error) error {
	return &deadlineError{error: cause, deadline: deadline}
}

type deadlineError struct {
	error
	deadline time.Time
}

func (e *deadlineError) Unwrap() error { return e.error }

// Postponed is a failure whose next try must wait at least Pause, up to the longest back-off.
type Postponed struct {
	Cause error
	Pause time.Duration
}

func (p Postponed) Error() string { return p.Cause.Error() }
func (p Postponed) Unwrap() error { return p.Cause }

const topicDue db.Topic = "job.due"

// Add schedules jobs for subjects that this transaction created.
func Add(tx *db.Tx, queue, lane string, delay time.Duration, subjects ...string) error {
	jobs := make([]Job, len(subjects))
	for i, subject := range subjects {
		jobs[i] = Job{Queue: queue, Lane: lane, Subject: subject, DueAt: tx.Now.Add(delay), CreatedAt: tx.Now}
	}
	if delay == 0 {
		tx.Signal(topicDue, db.Subject{queue, lane})
	}
	return tx.Create(&jobs).Error
}

// Wake makes sure that a job runs at once, and restarts its back-off.
func Wake(tx *db.Tx, queue, lane, subject string) error {
	j, found, err := lock(tx, queue, subject)
	if err != nil {
		return err
	}
	if !found {
		return Add(tx, queue, lane, 0, subject)
	}
	tx.Signal(topicDue, db.Subject{queue, lane})
	if j.Claim != "" {
		// Its DueAt is a lease, which must stand. The worker sees the flag when it hands the job back.
		return tx.Exec("UPDATE jobs SET tries = 0, woken = TRUE WHERE id = ?", j.ID).Error
	}
	return tx.Exec("UPDATE jobs SET tries = 0, due_at = ? WHERE id = ?", tx.Now, j.ID).Error
}

// lock returns a subject's job, which no worker can claim until the transaction ends.
func lock(tx *db.Tx, queue, subject string) (j Job, found bool, err error) {
	return db.Find[Job](tx.ForUpdate().Where("queue = ? AND subject = ?", queue, subject))
}

// Hasten brings a job that has not run yet forward to within delay.
func Hasten(tx *db.Tx, queue, subject string, delay time.Duration) error {
	due := tx.Now.Add(delay)
	return tx.Exec(`UPDATE jobs SET due_at = ?
		WHERE queue = ? AND subject = ? AND claim = '' AND tries = 0 AND due_at > ?`, due, queue, subject, due).Error
}

// Backlog is the state of one queue, across all instances.
type Backlog struct {
	Queue     string
	Depth     int64
	OldestAge time.Duration
}

// Measure counts a queue's jobs, whether they are due, running or backing off.
func Measure(ctx context.Context, d *db.DB, queue Queue) (Backlog, error) {
	var totals struct{ Depth, First int64 }
	jobs := d.Read(ctx).Model(&Job{}).Where("queue = ?", queue.Name)
	if queue.CurrentLanes != nil {
		jobs = jobs.Where("lane IN ?", queue.CurrentLanes())
	}
	err := jobs.Select("COUNT(*) AS depth, COALESCE(MIN(id), 0) AS first").Scan(&totals).Error
	backlog := Backlog{Queue: queue.Name, Depth: totals.Depth}
	if err != nil {
		return backlog, err
	}
	if totals.Depth == 0 {
		return backlog, nil
	}
	oldest := Job{CreatedAt: d.Now()}
	err = d.Read(ctx).Where("id = ?", totals.First).Find(&oldest).Error
	backlog.OldestAge = d.Now().Sub(oldest.CreatedAt)
	return backlog, err
}
