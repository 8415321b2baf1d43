package event

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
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
	Type    Type
}

func (place) TableName() string { return "feed" }

type counter struct {
	db.Serial
	LastSeq int64
}

func (counter) TableName() string { return "event_counter" }

// mark commits with a transaction's events, and says from which id on to look for them.
func mark(tx *db.Tx, added []Event) error {
	first := slices.MinFunc(added, func(a, b Event) int { return cmp.Compare(a.ID, b.ID) })
	return tx.Exec("INSERT INTO event_marks (first_id) VALUES (?)", first.ID).Error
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
	marks, err := readMarks(d.Read(ctx), 1)
	if err != nil {
		return err
	}
	if len(marks) == 0 {
		return nil
	}
	var numbered int
	err = d.Tx(ctx, func(tx *db.Tx) (err error) {
		numbered, err = numberSome(tx)
		return err
	})
	if err == nil && numbered == numberRowsMax {
		return job.ErrMore
	}
	return err
}

func numberSome(tx *db.Tx) (numbered int, err error) {
	var c counter
	if err := tx.ForUpdate().Take(&c).Error; err != nil {
		return 0, err
	}
	// The marks are read first, so the next query sees the events of every mark that is about to go.
	marks, err := readMarks(tx.DB, numberRowsMax)
	if err != nil {
		return 0, err
	}
	if len(marks) == 0 {
		return 0, nil
	}
	var places []place
	if err := Unnumbered(tx.DB).Select("id AS event_id, type").Order("id").Limit(numberRowsMax).Find(&places).Error; err != nil {
		return 0, err
	}
	for i := range places {
		c.LastSeq++
		places[i].Seq = c.LastSeq
	}
	if err := tx.Create(&places).Error; err != nil {
		return 0, err
	}
	if len(places) == numberRowsMax {
		// The last mark that was passed stays, and stands for the events that are left.
		passed, _ := slices.BinarySearch(marks, places[len(places)-1].EventID+1)
		marks = marks[:max(0, passed-1)]
	}
	if err := tx.Exec(db.DeleteUsingIndex(tx.DB, "event_marks", "PRIMARY")+" WHERE first_id IN ?", marks).Error; err != nil {
		return 0, err
	}
	tx.Signal(TopicNumbered, db.Subject{})
	return len(places), tx.Model(&c).Update("last_seq", c.LastSeq).Error
}

func readMarks(q *gorm.DB, limit int) (firstIDs []int64, err error) {
	err = q.Table("event_marks").Order("first_id").Limit(limit).Pluck("first_id", &firstIDs).Error
	return firstIDs, err
}

// CatchUp numbers what has committed so far, for a moment at most, and returns the feed's end.
func CatchUp(ctx context.Context, d *db.DB) (int64, error) {
	brief, cancel := context.WithTimeout(ctx, catchUpMax)
	defer cancel()
	for errors.Is(Number(brief, d), job.ErrMore) {
		// After any other failure the feed is late, but never wrong.
	}
	var c counter
	err := d.Read(ctx).Take(&c).Error
	return c.LastSeq, err
}
