package search

import (
	"context"
	"time"

	"gorm.io/gorm"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

const (
	// IndexEvery lets orders gather into large batches, and still has a new one found within 2 s.
	IndexEvery = 700 * time.Millisecond

	eventsPerRound  = 4000
	backlogPerRound = 1000
	// backlogPause leaves the database to today's orders between two batches of old ones.
	backlogPause = 25 * time.Millisecond

	eventsPerCatchUp = 100
	catchUpMax       = 250 * time.Millisecond
)

// cursor is how far the index has come. Whoever writes to the index locks it, and only then reads orders.
// So an erasure, which locks it too, can never be followed by terms that were read before.
type cursor struct {
	db.Serial
	LastSeq   int64 // The events up to this place in the feed are indexed.
	BacklogID int64 // The orders up to this id are older than the index, and not yet in it.
}

func (cursor) TableName() string { return "search_cursor" }

func lockCursor(tx *db.Tx) (c cursor, err error) {
	err = tx.ForUpdate().Take(&c).Error
	return c, err
}

// progress is the cursor, beside the feed's end.
type progress struct{ LastSeq, BacklogID, FeedEnd int64 }

func readProgress(q *gorm.DB) (p progress, err error) {
	err = q.Raw("SELECT s.last_seq, s.backlog_id, e.last_seq AS feed_end FROM search_cursor s, event_counter e").Scan(&p).Error
	return p, err
}

// Behind reports whether the index lacks many orders, as it does for a while after an upgrade.
func Behind(ctx context.Context, d *db.DB) (bool, error) {
	p, err := readProgress(d.Read(ctx))
	return p.BacklogID > 0 || p.FeedEnd-p.LastSeq > 2*eventsPerRound, err
}

// Index takes in what has changed, and then some of the orders that are older than the index. It returns
// job.ErrMore if either is left.
func Index(ctx context.Context, d *db.DB) error {
	p, err := readProgress(d.Read(ctx))
	if err != nil {
		return err
	}
	if p.LastSeq < p.FeedEnd {
		reached, err := followFeed(ctx, d, p.FeedEnd, eventsPerRound)
		if err != nil {
			return err
		}
		if reached < p.FeedEnd {
			return job.ErrMore
		}
	}
	if p.BacklogID == 0 {
		return nil
	}
	if err := d.Tx(ctx, indexBacklog); err != nil {
		return err
	}
	time.Sleep(backlogPause)
	return job.ErrMore
}

// catchUp lets a search find what was written just before it, if that is little. Whatever it does not get
// done, for whatever reason, is left to Index.
func catchUp(ctx context.Context, d *db.DB) {
	ctx, cancel := context.WithTimeout(ctx, catchUpMax)
	defer cancel()
	if err := event.Number(ctx, d); err != nil {
		return
	}
	p, err := readProgress(d.Read(ctx))
	if err != nil {
		return
	}
	if waiting := p.FeedEnd - p.LastSeq; waiting > 0 && waiting <= eventsPerCatchUp {
		_, _ = followFeed(ctx, d, p.FeedEnd, eventsPerCatchUp)
	}
}

// followFeed indexes the orders of the next events, and returns the place in the feed that it has reached.
// An earlier release writes the same feed, so its orders are followed too.
func followFeed(ctx context.Context, d *db.DB, feedEnd, eventsMax int64) (reached int64, err error) {
	err = d.Tx(ctx, func(tx *db.Tx) error {
		c, err := lockCursor(tx)
		if err != nil {
			return err
		}
		reached = c.LastSeq
		if reached >= feedEnd {
			return nil // Another instance was first.
		}
		changed := func(events int64) *gorm.DB {
			return tx.Table(db.UsingIndex(tx.DB, "feed f", "ix_feed_type")).
				Joins("JOIN "+db.UsingIndex(tx.DB, "events e", "PRIMARY")+" ON e.id = f.event_id").
				Joins("JOIN "+db.UsingIndex(tx.DB, "orders", "uk_order_no")+" ON orders.order_no = e.order_no").
				Where("f.type IN ? AND f.seq > ? AND f.seq <= ?", indexedEvents, c.LastSeq, c.LastSeq+events)
		}
		b, events, err := fitBatch(min(eventsMax, feedEnd-c.LastSeq), changed)
		if err != nil {
			return err
		}
		if err := b.add(tx); err != nil {
			return err
		}
		reached += events
		return tx.Model(&c).Update("last_seq", reached).Error
	})
	return reached, err
}

// indexBacklog works from the newest order down, since recent ones are looked for most.
func indexBacklog(tx *db.Tx) error {
	c, err := lockCursor(tx)
	if err != nil {
		return err
	}
	newest := func(orders int64) *gorm.DB {
		return tx.Table("orders").Where("id <= ?", c.BacklogID).Order("id DESC").Limit(int(orders))
	}
	b, asked, err := fitBatch(backlogPerRound, newest)
	if err != nil {
		return err
	}
	if err := b.add(tx); err != nil {
		return err
	}
	var left int64
	if int64(len(b.documents)) == asked {
		left = b.documents[asked-1].ID - 1
	}
	return tx.Model(&c).Update("backlog_id", left).Error
}

// Reindex leaves the orders with only the terms that they have now. An erasure calls it in its transaction.
func Reindex(tx *db.Tx, ids []int64) error {
	if _, err := lockCursor(tx); err != nil {
		return err
	}
	if err := remove(tx, ids); err != nil {
		return err
	}
	b, err := readBatch(byIDs(tx.DB, ids))
	if err != nil {
		return err
	}
	return b.add(tx)
}
