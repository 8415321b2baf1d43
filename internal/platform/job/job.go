// Package job runs background work from the database, so that any number of instances share it,
// a crash loses none of it, and Redis is not needed for it.
package job

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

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
	return Schedule(tx, []Job{{Queue: queue, Lane: lane, Subject: subject, DueAt: tx.Now, CreatedAt: tx.Now}})
}

// Schedule adds jobs. A subject that has one already has that woken instead.
func Schedule(tx *db.Tx, jobs []Job) error {
	if len(jobs) == 0 {
		return nil
	}
	for _, j := range jobs {
		if !j.DueAt.After(tx.Now) {
			tx.Signal(topicDue, db.Subject{j.Queue, j.Lane})
		}
	}
	// A claimed job's DueAt is a lease, which must stand. Its worker sees the flag when it hands the job back.
	wake := clause.OnConflict{
		Columns: []clause.Column{{Name: "queue"}, {Name: "subject"}},
		DoUpdates: clause.Assignments(map[string]any{
			"tries":  0,
			"woken":  gorm.Expr("claim <> ''"),
			"due_at": gorm.Expr("CASE WHEN claim = '' THEN ? ELSE due_at END", tx.Now),
		}),
	}
	return tx.Clauses(wake).Create(&jobs).Error
}

// Delete removes the jobs of subjects that have nothing left to do.
func Delete(tx *db.Tx, jobs []Job) error {
	subjects := map[string][]string{}
	for _, j := range jobs {
		subjects[j.Queue] = append(subjects[j.Queue], j.Subject)
	}
	for queue := range subjects {
		err := tx.Exec(db.DeleteUsingIndex(tx.DB, "jobs", "uk_job")+" WHERE queue = ? AND subject IN ?", queue, subjects[queue]).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// Backlog is the state of one queue, across all instances.
type Backlog struct {
	Queue     string
	Depth     int64
	OldestAge time.Duration
}

// Measure counts a queue's jobs, whether they are due, running or backing off.
func Measure(ctx context.Context, d *db.DB, queue Queue) (Backlog, error) {
	if queue.Measure != nil {
		return queue.Measure(ctx)
	}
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
