package event

// A database that is restored, or replaced by a replica that lags, hands out again the sequence numbers
// that it has lost. So a cursor names its event too, and can tell that it is of another history.

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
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

// String is the cursor as callers get it.
func (c Cursor) String() string {
	return strings.TrimSuffix(strconv.FormatInt(c.Seq, 10)+"."+c.EventID, ".")
}

// resumeMargin allows for clocks that differ, and for events that joined the feed long after their time.
const resumeMargin = time.Hour

// findCursor reads a caller's cursor, and refuses one that is lost. A plain number stands for whatever event has that place.
func findCursor(q *gorm.DB, text string) (Cursor, error) {
	number, eventID, hasEvent := strings.Cut(cmp.Or(text, "0"), ".")
	seq, err := strconv.ParseInt(number, 10, 64)
	_, createdAt, wellFormed := parseID(eventID)
	if err != nil || seq < 0 || hasEvent != wellFormed {
		return Cursor{}, errs.Invalid("cursor is not a next_cursor of this list")
	}
	if seq == 0 {
		return Cursor{}, nil
	}
	entry, err := entryAt(q, seq)
	if err != nil || entry.Seq == seq && (!hasEvent || entry.PublicID() == eventID) {
		return entry.Cursor(), err
	}

	// All that the reader has not seen is newer than the cursor's event. Without its time, only the start is safe.
	resume, err := cursorBefore(q, seq, createdAt.Add(-resumeMargin))
	if err != nil {
		return Cursor{}, err
	}
	lost := errs.New(errs.CursorLost, "this cursor's event is not in the feed, as after a restore; go on from resume_cursor, and skip the ids that you have seen")
	lost.ResumeCursor = resume.String()
	return Cursor{}, lost
}

// cursorBefore bisects the feed, short of a place, for a late event that is older than a time.
func cursorBefore(q *gorm.DB, end int64, at time.Time) (found Cursor, err error) {
	for found.Seq+1 < end {
		middle := found.Seq + (end-found.Seq)/2
		entry, err := entryAt(q, middle)
		if err != nil {
			return Cursor{}, err
		}
		if entry.Seq == middle && entry.CreatedAt.Before(at) {
			found = entry.Cursor()
		} else {
			end = middle
		}
	}
	return found, nil
}

func parseID(publicID string) (id int64, createdAt time.Time, wellFormed bool) {
	var micros int64
	_, err := fmt.Sscanf(publicID, idFormat, &id, &micros)
	return id, time.UnixMicro(micros), err == nil && fmt.Sprintf(idFormat, id, micros) == publicID
}

// End is the place after the last event that has been numbered.
func End(q *gorm.DB) (Cursor, error) {
	last, found, err := db.Find[Entry](joined(q, "").Select(columns).Where("f.seq = (SELECT MAX(seq) FROM feed)"))
	if !found {
		return Cursor{}, err
	}
	return last.Cursor(), err
}

// Check returns ErrCursorLost unless the cursor is of this database's history.
func (c Cursor) Check(q *gorm.DB) error {
	if c.Seq == 0 {
		return nil
	}
	entry, err := entryAt(q, c.Seq)
	if err != nil {
		return err
	}
	if entry.Cursor() != c {
		return ErrCursorLost
	}
	return nil
}

// entryAt returns the entry of a sequence number, without its data. It is the zero Entry if there is none.
func entryAt(q *gorm.DB, seq int64) (entry Entry, err error) {
	err = joined(q, "").Select(columns).Where("f.seq = ?", seq).Find(&entry).Error
	return entry, err
}
