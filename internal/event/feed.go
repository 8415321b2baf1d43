package event

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"orderd/internal/platform/db"
)

// Entry is an event with its sequence number in the feed.
type Entry struct {
	Event
	Seq int64
}

// Filter narrows the feed.
type Filter struct {
	OrderNo string
	Type    Type // It may end in *.
}

// Feed returns a page of events, oldest first. Its Next is never empty.
func Feed(ctx context.Context, d *db.DB, f Filter, page db.Page) (list db.List[Event], err error) {
	limit, _, err := db.Page{Limit: page.Limit}.Bounds()
	if err != nil {
		return list, err
	}
	if _, err := CatchUp(ctx, d); err != nil {
		return list, err
	}
	cursor, err := findCursor(d.Read(ctx), page.Cursor)
	if err != nil {
		return list, err
	}
	next := joined(d.Read(ctx), f.OrderNo, cmp.Or(f.Type, "*")).Where("f.seq > ?", cursor.Seq)
	entries, err := read(next.Order("f.seq").Limit(limit), withData)
	for _, entry := range entries {
		list.Rows = append(list.Rows, entry.Event)
		cursor = entry.Cursor()
	}
	list.Next = cursor.String()
	return list, err
}

// Newest returns a page of the entries of some types, newest first and without their data.
func Newest(ctx context.Context, d *db.DB, types Types, page db.Page) (list db.List[Entry], err error) {
	limit, before, err := page.Bounds()
	if err != nil {
		return list, err
	}
	q := joined(d.Read(ctx), "", types...)
	if before > 0 {
		q = q.Where("f.seq < ?", before)
	}
	list.Rows, err = read(q.Order("f.seq DESC").Limit(limit+1), withoutData)
	if len(list.Rows) > limit {
		list.Rows = list.Rows[:limit]
		list.Next = strconv.FormatInt(list.Rows[limit-1].Seq, 10)
	}
	return list, err
}

// OfOrder returns an order's numbered events of some types, oldest first.
func OfOrder(q *gorm.DB, orderNo string, types ...Type) (all []Entry, err error) {
	err = joined(q, orderNo, types...).Select(columns + ", " + withData).Order("f.seq").Find(&all).Error
	return all, err
}

// joined joins the feed, f, to the events, e, of an order or of all, by the indexes that suit the choice.
func joined(q *gorm.DB, orderNo string, types ...Type) *gorm.DB {
	feedIndex, eventsIndex := "ix_feed_seq", "PRIMARY"
	if len(types) > 0 && !slices.Contains(types, "*") {
		types = Types(types).expand()
		q = q.Where("f.type IN ?", types)
		if len(types) == 1 { // With more, this index would have all their events sorted for each page.
			feedIndex = "ix_feed_type"
		}
	}
	if orderNo != "" {
		feedIndex, eventsIndex = "PRIMARY", "ix_events_order"
		q = q.Where("e.order_no = ?", orderNo)
	}
	return q.Table(db.UsingIndex(q, "feed f", feedIndex)).
		Joins("JOIN " + db.UsingIndex(q, "events e", eventsIndex) + " ON e.id = f.event_id")
}

// columns are those of an Entry, but for its data.
const columns = "f.seq, e.id, e.type, e.order_no, e.order_version, e.actor, e.created_at"

// These say what read selects as an event's data.
const (
	withData    = "e.payload"
	withoutData = "''"
)

// read runs a query of joined. It ends early once the events' data has used up a page's bytes.
func read(q *gorm.DB, data string) (entries []Entry, err error) {
	rows, err := q.Select(columns + ", " + data).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for bytes := 0; bytes < db.PageBytesMax && rows.Next(); {
		var e Entry
		if err := rows.Scan(&e.Seq, &e.ID, &e.Type, &e.OrderNo, &e.OrderVersion, &e.Actor, &e.CreatedAt, &e.Data); err != nil {
			return nil, err
		}
		entries = append(entries, e)
		bytes += len(e.Data)
	}
	return entries, rows.Err()
}
