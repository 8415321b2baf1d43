package event

// A database that is restored, or replaced by a replica that lags, hands out again the sequence numbers
// that it has lost. So a cursor names its event too, and can tell that it is of another history.

import (
	"errors"

	"gorm.io/gorm"
)

// ErrCursorLost means that the feed does not have a cursor's event at its place.
var ErrCursorLost = errors.New("the database has lost events that it once had, as after a restore")

// Cursor is the place just after one event. The zero Cursor is the feed's start.
type Cursor struct {
	Seq     int64
	EventID string
}

// Cursor is the place just after the entry.
func (e Entry) Cursor() Cursor { return Cursor{Seq: e.Seq, EventID: e.PublicID()} }

// End is the place after the last event that has been numbered.
func End(q *gorm.DB) (Cursor, error) {
	entries, err := read(joined(q, "").Where("f.seq = (SELECT MAX(seq) FROM feed)"), withoutData)
	if len(entries) == 0 {
		return Cursor{}, err
	}
	return entries[0].Cursor(), err
}

// Check returns ErrCursorLost unless the cursor is of this database's history.
func (c Cursor) Check(q *gorm.DB) error {
	if c.Seq == 0 {
		return nil
	}
	entry, err := At(q, c.Seq)
	if err != nil {
		return err
	}
	if entry.Cursor() != c {
		return ErrCursorLost
	}
	return nil
}

// At returns the entry of a sequence number, without its data. It is the zero Entry if there is none.
func At(q *gorm.DB, seq int64) (Entry, error) {
	entries, err := read(joined(q, "").Where("f.seq = ?", seq), withoutData)
	if len(entries) == 0 {
		return Entry{}, err
	}
	return entries[0], err
}
