package event

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

// ErrCursorMoved means that someone else has handled a batch's events, or some of them.
var ErrCursorMoved = errors.New("the follower's cursor has moved past the batch's start")

// Follower is work that is given every event, in the feed's order. One instance at a time runs it.
type Follower struct {
	// Name is that of its row in feed_cursors, which a migration or StartAt makes.
	Name      string
	Types     Types
	NeedsData bool          // Without this, the events' Data is not read.
	EventsMax int           // This bounds a batch.
	Every     time.Duration // This lets events gather into larger batches. Zero hands them over at once.
	Lag       time.Duration // An event is kept back until it is this old.

	// Handle moves the cursor by returning nil. The move is saved up to a second later, so after a crash
	// some batches come again. Work that must be done exactly once goes through Batch.Commit.
	Handle func(context.Context, Batch) error
}

// Batch is a stretch of the feed, and those of its events that the follower takes. There is at least one.
type Batch struct {
	Events []Entry

	db       *db.DB
	follower string
	from     int64
	last     Entry
}

// Commit moves the cursor past the batch and runs write, in one transaction that holds the cursor's lock.
// So write commits once for each event, even if a frozen instance wakes up after its lease has ended.
func (b Batch) Commit(ctx context.Context, write func(*db.Tx) error) error {
	return b.db.Tx(ctx, func(tx *db.Tx) error {
		if err := b.last.Cursor().Check(tx.DB); err != nil {
			return err
		}
		// The stored cursor may be short of the batch's start, by events that needed no commit.
		moved := tx.Exec("UPDATE feed_cursors SET seq = ? WHERE name = ? AND seq <= ?", b.last.Seq, b.follower, b.from)
		if moved.Error != nil {
			return moved.Error
		}
		if moved.RowsAffected == 0 {
			return ErrCursorMoved
		}
		return write(tx)
	})
}

// Step handles one batch from the stored cursor, on any instance and without the lease. It is for a
// follower that uses Batch.Commit, and a reader who cannot wait for its next turn.
func (f Follower) Step(ctx context.Context, d *db.DB) error {
	from, err := Position(d.Read(ctx), f.Name)
	if err != nil {
		return err
	}
	entries, err := f.read(d.Read(ctx), from)
	if err != nil {
		return err
	}
	reached, err := f.handle(ctx, d, from, entries)
	if err != nil || reached == from {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE feed_cursors SET seq = ? WHERE name = ? AND seq < ?", reached, f.Name, reached).Error
	})
}

func (f Follower) read(q *gorm.DB, from int64) ([]Entry, error) {
	next := joined(q, "").Where("f.seq > ?", from).Order("f.seq").Limit(f.EventsMax)
	if f.NeedsData {
		return read(next, withData)
	}
	return read(next, withoutData)
}

// handle hands over the entries that follow from, as far as they are old enough, and says how far that was.
func (f Follower) handle(ctx context.Context, d *db.DB, from int64, entries []Entry) (reached int64, err error) {
	b := Batch{db: d, follower: f.Name, from: from, last: Entry{Seq: from}}
	oldEnough := d.Now().Add(-f.Lag)
	for _, e := range entries {
		if f.Lag > 0 && !e.CreatedAt.Before(oldEnough) {
			break
		}
		b.last = e
		if f.Types.Include(e.Type) {
			b.Events = append(b.Events, e)
		}
	}
	if len(b.Events) == 0 {
		return b.last.Seq, nil
	}
	return b.last.Seq, f.Handle(ctx, b)
}

// cursorRow is a follower's stored cursor and its lease.
type cursorRow struct {
	Name     string `gorm:"primaryKey"`
	Seq      int64
	Owner    string
	LeaseEnd *time.Time
}

func (cursorRow) TableName() string { return "feed_cursors" }

// Position is the sequence number up to which a follower's work is on record. With a query from
// Tx.ForUpdate, no batch of that follower commits until the transaction ends.
func Position(q *gorm.DB, follower string) (int64, error) {
	row, err := db.One[cursorRow](q, "follower", "name", follower)
	return row.Seq, err
}

// Behind counts the numbered events that are past a follower's stored cursor.
func Behind(q *gorm.DB, follower string) (events int64, err error) {
	err = q.Raw("SELECT e.last_seq - c.seq FROM event_counter e, feed_cursors c WHERE c.name = ?", follower).Scan(&events).Error
	return events, err
}

// Backlog measures the events of some types that are past a follower's stored cursor.
func Backlog(ctx context.Context, d *db.DB, follower string, types Types) (backlog job.Backlog, err error) {
	waiting := joined(d.Read(ctx), "", types...).Where("f.seq > (SELECT seq FROM feed_cursors WHERE name = ?)", follower).Session(&gorm.Session{})
	oldest, err := read(waiting.Order("f.seq").Limit(1), withoutData)
	if len(oldest) == 0 {
		return backlog, err
	}
	backlog.OldestAge = d.Now().Sub(oldest[0].CreatedAt)
	err = waiting.Count(&backlog.Depth).Error
	return backlog, err
}

// StartAt puts a follower's cursor at a place. An instance that is running it loses its lease.
func StartAt(tx *db.Tx, follower string, seq int64) error {
	return tx.Save(&cursorRow{Name: follower, Seq: seq}).Error
}
