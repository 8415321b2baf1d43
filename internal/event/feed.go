package event

import (
	"context"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

// Filter narrows the feed.
type Filter struct {
	OrderNo string
	Type    Type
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
	list.Rows, seq, err = after(d.Read(ctx), "e.*", seq, f, limit)
	list.Next = strconv.FormatInt(seq, 10)
	return list, err
}

// Headings returns the next events past a place in the feed, without their data, and the last one's place.
func Headings(q *gorm.DB, seq int64, limit int) (events []Event, end int64, err error) {
	return after(q, "e.id, e.type, e.order_no, e.created_at", seq, Filter{}, limit)
}

func after(q *gorm.DB, columns string, seq int64, f Filter, limit int) (events []Event, end int64, err error) {
	feed, all := db.UsingIndex(q, "feed f", "ix_feed_seq"), db.UsingIndex(q, "events e", "PRIMARY")
	if f.OrderNo != "" {
		feed, all = db.UsingIndex(q, "feed f", "PRIMARY"), db.UsingIndex(q, "events e", "ix_events_order")
	} else if f.Type != "" {
		feed = db.UsingIndex(q, "feed f", "ix_feed_type")
	}
	q = q.Table(feed).Select(columns+", f.seq").Joins("JOIN "+all+" ON e.id = f.event_id").Where("f.seq > ?", seq)
	if f.OrderNo != "" {
		q = q.Where("e.order_no = ?", f.OrderNo)
	}
	if f.Type != "" {
		q = q.Where("f.type = ?", f.Type)
	}
	var rows []struct {
		Event
		Seq int64
	}
	err = q.Order("f.seq").Limit(limit).Find(&rows).Error
	for _, row := range rows {
		events, seq = append(events, row.Event), row.Seq
	}
	return events, seq, err
}

// OrdersChangedBefore walks the feed from a place until its events are no longer before a time. It returns
// the orders that those events belong to, and the last one's place.
func OrdersChangedBefore(q *gorm.DB, seq int64, before time.Time, limit int) (orderNos []string, end int64, err error) {
	var rows []struct {
		Seq       int64
		OrderNo   string
		CreatedAt time.Time
	}
	err = q.Table(db.UsingIndex(q, "feed f", "ix_feed_seq")).
		Select("f.seq, e.order_no, e.created_at").
		Joins("JOIN events e ON e.id = f.event_id").
		Where("f.seq > ?", seq).
		Order("f.seq").Limit(limit).Find(&rows).Error
	for _, row := range rows {
		if !row.CreatedAt.Before(before) {
			break
		}
		orderNos = append(orderNos, row.OrderNo)
		seq = row.Seq
	}
	slices.Sort(orderNos)
	return slices.Compact(orderNos), seq, err
}
