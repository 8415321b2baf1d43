// Package job runs background work from the database, so that any number of instances share it,
// a crash loses none of it, and Redis is not needed for it.
package job

import (
	"context"
	"errors"
	"time"

	"orderd/internal/db"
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

const topicDue db.Topic = "job.due"

var table = &db.Table[Job]{
	Index: "uk_job", Columns: []string{"queue", "subject"}, Rank: db.RankJob,
	Key: func(j Job) db.Key { return db.Key{j.Queue, j.Subject} },
}

// Add schedules a job for a subject that this transaction created.
func Add(tx *db.Tx, queue, lane, subject string, delay time.Duration) error {
	if delay == 0 {
		tx.Signal(topicDue, db.Key{queue, lane})
	}
	return table.Insert(tx, Job{Queue: queue, Lane: lane, Subject: subject, DueAt: tx.Now.Add(delay), CreatedAt: tx.Now})
}

// Wake makes sure that a job runs within delay, and restarts its back-off.
func Wake(tx *db.Tx, queue, lane, subject string, delay time.Duration) error {
	key := db.Key{queue, subject}
	_, found, err := table.Get(tx, key)
	if err != nil {
		return err
	}
	if !found {
		return Add(tx, queue, lane, subject, delay)
	}
	tx.Signal(topicDue, db.Key{queue, lane})
	_, err = table.Update(tx, key, func(j *Job) {
		j.Tries, j.Woken = 0, j.Claim != ""
		if due := tx.Now.Add(delay); !j.Woken && due.Before(j.DueAt) {
			j.DueAt = due
		}
	})
	return err
}

// Hasten brings a job that has not run yet forward to within delay.
func Hasten(tx *db.Tx, queue, subject string, delay time.Duration) error {
	key, due := db.Key{queue, subject}, tx.Now.Add(delay)
	j, found, err := table.Get(tx, key)
	if found && j.Claim == "" && j.Tries == 0 && due.Before(j.DueAt) {
		_, err = table.Update(tx, key, func(j *Job) { j.DueAt = due })
	}
	return err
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
	if queue.Retires {
		jobs = jobs.Where("lane IN ?", queue.Lanes)
	}
	err := jobs.Select("COUNT(*) AS depth, COALESCE(MIN(id), 0) AS first").Scan(&totals).Error
	backlog := Backlog{Queue: queue.Name, Depth: totals.Depth}
	if err != nil || totals.Depth == 0 {
		return backlog, err
	}
	oldest := Job{CreatedAt: d.Now()}
	err = d.Read(ctx).Where("id = ?", totals.First).Find(&oldest).Error
	backlog.OldestAge = d.Now().Sub(oldest.CreatedAt)
	return backlog, err
}
