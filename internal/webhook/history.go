package webhook

import (
	"context"
	"maps"
	"slices"

	"orderd/internal/event"
	"orderd/internal/platform/db"
)

// Standing is how things are with one receiver.
type Standing struct {
	Untried  int64 // These events have not had their first try.
	Failing  int64 // These deliveries are pending or dead.
	LastTest *Delivery
}

// StandingOf reads a receiver's standing.
func StandingOf(ctx context.Context, d *db.DB, r Receiver) (s Standing, err error) {
	untried, err := event.Backlog(ctx, d, r.EndpointID, r.Types)
	if err != nil {
		return s, err
	}
	s.Untried = untried.Depth
	err = d.Read(ctx).Model(&Delivery{}).Where("status IN ? AND endpoint_id = ?", []Status{Pending, Dead}, r.EndpointID).Count(&s.Failing).Error
	if err != nil {
		return s, err
	}
	// Only tests' ids sort after their prefix, so the index leads straight to them.
	test, found, err := db.Find[Delivery](d.Read(ctx).Where("endpoint_id = ? AND event_id > ?", r.EndpointID, testPrefix).Order("queued_at DESC"))
	if found {
		s.LastTest = &test
	}
	return s, err
}

// Undelivered returns the rows of the deliveries that have one of these statuses, newest first.
func Undelivered(ctx context.Context, d *db.DB, page db.Page, statuses ...Status) (db.List[Delivery], error) {
	return db.Newest[Delivery](d.Read(ctx).Where("status IN ?", statuses), page)
}

// History returns the deliveries of a page of the feed, newest first. Where one has no row, the cursor of its
// receiver says whether it has arrived.
func (s *Sender) History(ctx context.Context, page db.Page) (list db.List[Delivery], err error) {
	q := s.db.Read(ctx)
	receivers, err := s.Receivers(q)
	if err != nil {
		return list, err
	}
	// The cursors are read before the rows, so every row that a cursor has passed is seen.
	var types event.Types
	cursors := map[string]int64{}
	for _, r := range receivers {
		types = append(types, r.Types...)
		if cursors[r.EndpointID], err = event.Position(q, r.EndpointID); err != nil {
			return list, err
		}
	}
	entries, err := event.Newest(ctx, s.db, types, page)
	if err != nil {
		return list, err
	}
	rows, err := s.rowsOf(ctx, entries.Rows)
	if err != nil {
		return list, err
	}

	for _, e := range entries.Rows {
		deliveries := rows[e.PublicID()]
		for _, r := range receivers {
			hasRow := slices.ContainsFunc(deliveries, func(d Delivery) bool { return d.EndpointID == r.EndpointID })
			if hasRow || e.Seq <= r.Endpoint.StartSeq || !r.Types.Include(e.Type) {
				continue
			}
			d := newDelivery(r.EndpointID, e.Event, e.CreatedAt)
			if e.Seq <= cursors[r.EndpointID] {
				d.note(nil, e.CreatedAt)
			}
			deliveries = append(deliveries, d)
		}
		list.Rows = append(list.Rows, deliveries...)
		list.Next = ""
		if len(deliveries) > 0 || slices.ContainsFunc(receivers, func(r Receiver) bool { return r.Endpoint.StartSeq < e.Seq }) {
			list.Next = entries.Next // The list ends where the events are older than every receiver.
		}
	}
	return list, nil
}

// rowsOf returns the events' rows, by event id.
func (s *Sender) rowsOf(ctx context.Context, entries []event.Entry) (map[string][]Delivery, error) {
	endpoints, err := Endpoints(s.db.Read(ctx))
	if err != nil {
		return nil, err
	}
	var eventIDs []string
	for _, e := range entries {
		eventIDs = append(eventIDs, e.PublicID())
	}
	var rows []Delivery
	err = s.db.Read(ctx).Where("endpoint_id IN ? AND event_id IN ?", slices.Collect(maps.Keys(endpoints)), eventIDs).Order("id").Find(&rows).Error
	byEvent := map[string][]Delivery{}
	for _, d := range rows {
		byEvent[d.EventID] = append(byEvent[d.EventID], d)
	}
	return byEvent, err
}
