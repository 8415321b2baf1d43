package event

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/job"
)

const (
	numberRowsMax = 2000
	catchUpMax    = time.Second
)

// place is an event's row in the feed. It is a row of its own because updating the wide event
// would cost MySQL more than inserting it did.
type place struct {
	EventID int64
	Seq     int64
	Type    api.EventType
}

func (place) TableName() string { return "feed" }

type counter struct {
	db.Serial
	LastSeq int64
}

func (counter) TableName() string { return "event_counter" }

// mark commits with a transaction's events, and says from which id on to look for them.
func mark(q *gorm.DB, added []Event) error {
	first := slices.MinFunc(added, func(a, b Event) int { return cmp.Compare(a.ID, b.ID) })
	return q.Exec("INSERT INTO event_marks (first_id) VALUES (?)", first.ID).Error
}

// Unnumbered selects the committed events that have no place yet. It is one statement, so it sees
// marks and events at one moment, and it takes no lock, so it never waits for a commit.
func Unnumbered(q *gorm.DB) *gorm.DB {
	return q.Table(db.UsingIndex(q, "events", "PRIMARY")).
		Where("id >= (SELECT MIN(first_id) FROM event_marks) AND (SELECT seq FROM feed WHERE event_id = events.id) IS NULL")
}

// Number gives committed events their places in the feed. Ids would not do: a small id can commit
// after a reader has passed it. Places are handed out under one row's lock, so they commit in
// order. It returns job.ErrMore if it stopped at its limit.
func Number(ctx context.Context, d *db.DB) error {
	if marks, err := readMarks(d.Read(ctx), 1); err != nil || len(marks) == 0 {
		return err
	}
	var places []place
	err := d.Tx(ctx, func(tx *db.Tx) error {
		var c counter
		if err := tx.SQL().Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&c).Error; err != nil {
			return err
		}
		// Marks first: the query after it then sees the events of every mark that is about to go.
		marks, err := readMarks(tx.SQL(), numberRowsMax)
		if places = nil; err != nil || len(marks) == 0 {
			return err
		}
		if err := Unnumbered(tx.SQL()).Select("id AS event_id, type").Order("id").Limit(numberRowsMax).Find(&places).Error; err != nil {
			return err
		}
		for _, p := range places {
			c.LastSeq++
			p.Seq = c.LastSeq
			db.Append(tx, p)
		}
		if len(places) == numberRowsMax { // the last mark that it passed stays, and stands for the rest
			passed, _ := slices.BinarySearch(marks, places[len(places)-1].EventID+1)
			marks = marks[:max(0, passed-1)]
		}
		if err := tx.SQL().Exec(db.DeleteUsingIndex(tx.SQL(), "event_marks", "PRIMARY")+" WHERE first_id IN ?", marks).Error; err != nil {
			return err
		}
		tx.Signal(TopicNumbered, db.Key{})
		return tx.SQL().Model(&c).Update("last_seq", c.LastSeq).Error
	})
	if err == nil && len(places) == numberRowsMax {
		return job.ErrMore
	}
	return err
}

func readMarks(q *gorm.DB, limit int) (firstIDs []int64, err error) {
	err = q.Table("event_marks").Order("first_id").Limit(limit).Pluck("first_id", &firstIDs).Error
	return firstIDs, err
}

// CatchUp numbers what has committed so far, for a moment at most, and returns the feed's end.
func CatchUp(ctx context.Context, d *db.DB) (int64, error) {
	brief, cancel := context.WithTimeout(ctx, catchUpMax)
	defer cancel()
	for errors.Is(Number(brief, d), job.ErrMore) { // after a failure the feed is late, never wrong
	}
	var c counter
	err := d.Read(ctx).Take(&c).Error
	return c.LastSeq, err
}
