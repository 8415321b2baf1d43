package event

import (
	"context"
	"errors"
	"strconv"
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

type counter struct {
	db.Serial
	LastSeq int64
}

func (counter) TableName() string { return "event_counter" }

// Number gives committed events their places in the feed. Ids would not do: a small id can commit
// after a reader has passed it. Numbers are handed out under one row's lock, so they commit in
// order. They grow but have gaps. It returns job.ErrMore if it stopped at its limit.
func Number(ctx context.Context, d *db.DB) error {
	ids, err := unnumbered(d.Read(ctx), 1)
	if err != nil || len(ids) == 0 {
		return err
	}
	err = d.Tx(ctx, func(tx *db.Tx) error {
		var c counter
		if err := tx.SQL().Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&c).Error; err != nil {
			return err
		}
		if ids, err = unnumbered(tx.SQL(), numberRowsMax); err != nil || len(ids) == 0 {
			return err
		}
		offset := c.LastSeq + 1 - ids[0]
		events := db.UsingIndex(tx.SQL(), "events", "PRIMARY")
		if err := tx.SQL().Exec("UPDATE "+events+" SET seq = id + ? WHERE id IN ?", offset, ids).Error; err != nil {
			return err
		}
		tx.Signal(TopicNumbered, db.Key{})
		return tx.SQL().Model(&c).Update("last_seq", ids[len(ids)-1]+offset).Error
	})
	if err == nil && len(ids) == numberRowsMax {
		return job.ErrMore
	}
	return err
}

// unnumbered takes no lock, so it never waits for an event that has not committed.
func unnumbered(q *gorm.DB, limit int) (ids []int64, err error) {
	err = q.Table(db.UsingIndex(q, "events", "ix_events_seq")).Where("seq IS NULL").Order("id").Limit(limit).Pluck("id", &ids).Error
	return ids, err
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

// Filter narrows the feed.
type Filter struct {
	OrderNo string
	Type    api.EventType
}

// After returns the next events past a place in the feed.
func After(q *gorm.DB, seq int64, f Filter, limit int) (events []Event, err error) {
	index := "ix_events_seq"
	if f.OrderNo != "" {
		index = "ix_events_order"
	} else if f.Type != "" {
		index = "ix_events_type"
	}
	err = q.Table(db.UsingIndex(q, "events", index)).Where("seq > ?", seq).Where(&Event{OrderNo: f.OrderNo, Type: f.Type}).
		Order("seq").Limit(limit).Find(&events).Error
	return events, err
}

// Feed returns a page of events, oldest first. Its Next is never empty.
func Feed(ctx context.Context, d *db.DB, f Filter, page db.Page) (list db.List[Event], err error) {
	limit, seq, err := page.Bounds()
	if err != nil {
		return list, err
	}
	if _, err := CatchUp(ctx, d); err != nil {
		return list, err
	}
	if list.Rows, err = After(d.Read(ctx), seq, f, limit); len(list.Rows) > 0 {
		seq = *list.Rows[len(list.Rows)-1].Seq
	}
	list.Next = strconv.FormatInt(seq, 10)
	return list, err
}
