package settlement

import (
	"context"
	"slices"
	"time"

	"orderd/internal/event"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
)

// Latecomers follows the feed for payments and refunds that are recorded after their day was settled,
// and has that day compared again.
func (s *Service) Latecomers() event.Follower {
	return event.Follower{
		Name:      "settlement",
		Types:     event.Types{event.OrderPaid, event.OrderUpdated, event.PaymentUnapplied, event.RefundSucceeded},
		EventsMax: 5000,
		Every:     time.Second,
		Handle:    s.findLatecomers,
	}
}

func (s *Service) findLatecomers(ctx context.Context, batch event.Batch) error {
	var orderNos []string
	for _, e := range batch.Events {
		orderNos = append(orderNos, e.OrderNo)
	}
	var midnight time.Time // No gateway has a day that is over after this.
	for _, gateway := range s.Providers {
		if start := startOfDay(s.DB.Now(), gateway.Traits().Zone); start.After(midnight) {
			midnight = start
		}
	}
	for _, b := range books {
		var unlisted []struct {
			ID      int64
			Gateway string
		}
		q := s.DB.Read(ctx)
		err := q.Table(db.UsingIndex(q, b.table+" r", b.orderIndex)).Select("id, gateway").Where(b.moved).
			Where("order_no IN ? AND "+b.timeColumn+" < ? AND +gateway IN ?", orderNos, midnight.UTC(), s.Gateways()).
			Where("NOT EXISTS (SELECT 1 FROM settlement_entries e WHERE e.type = ? AND e.record_id = r.id)", b.typ).
			Find(&unlisted).Error
		if err != nil {
			return err
		}
		ids := map[string][]int64{}
		for _, r := range unlisted {
			ids[r.Gateway] = append(ids[r.Gateway], r.ID)
		}
		for gateway := range ids {
			// A run that is under way may have read the books too early, so this waits for its end.
			c := &claim{db: s.DB, gateway: gateway}
			if err := c.hold(ctx, func() error { return s.reviewUnlisted(ctx, c, b, ids[gateway]) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// reviewUnlisted reopens the settled day of each record that its run did not see.
func (s *Service) reviewUnlisted(ctx context.Context, c *claim, b book, ids []int64) error {
	traits := s.Providers[c.gateway].Traits()
	byDate := map[string][]booked{}
	err := b.each(s.DB.Read(ctx).Table(b.table).Where("id IN ?", ids), func(r booked) {
		date := dateOf(r.at.Time.In(traits.Zone))
		byDate[date] = append(byDate[date], r)
	})
	if err != nil {
		return err
	}
	for date, records := range byDate {
		r := &run{Service: s, Request: Request{Gateway: c.gateway, Date: date}, traits: traits, claim: *c}
		r.start = startOfDay(records[0].at.Time, traits.Zone)
		r.end = r.start.AddDate(0, 0, 1)
		day, w, err := r.survey(ctx)
		if err != nil {
			return err
		}
		if !day.Final {
			continue // Its run is still to come.
		}
		for _, record := range records {
			if err := c.tx(ctx, func(tx *db.Tx) error { return r.reopenFor(tx, record, w) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) reopenFor(tx *db.Tx, record booked, w window) error {
	day, err := openDay(tx, r.Gateway, r.Date)
	if err != nil {
		return err
	}
	known, err := r.accountsFor(tx, record)
	if err != nil || known {
		return err
	}
	switch {
	case w.carries(record.at.Time):
		day.Carried = max(day.Carried, 1) // So the neighbouring day's run answers for it.
	case day.Source == FromGateway && !r.traits.CallbacksOnly:
		day.Status, day.Final = Unsettled, false
		day.LastError = "a " + string(record.typ) + " of this day was recorded after it was settled, so it is being settled again"
		err = job.Wake(tx, queueName, r.Gateway, r.Gateway+"/"+r.Date)
	default:
		// The file is gone, but each of its rows left an entry or a difference, and none is this record's.
		d := Difference{SettlementID: day.ID, Gateway: r.Gateway, Date: r.Date, Kind: MissingAtGateway, Type: record.typ}
		d.describe(record, r.traits)
		if err := d.openCase(tx); err != nil {
			return err
		}
		day.Differences++
		if day.Status == Balanced {
			day.Status = HasDifferences
		}
		err = tx.Create(&d).Error
	}
	if err != nil {
		return err
	}
	return tx.Save(&day).Error
}

// accountsFor reports whether some run has reported a record, awaits it, or has found it listed.
func (r *run) accountsFor(tx *db.Tx, record booked) (bool, error) {
	// An awaited row becomes an entry when it is noticed, so the entries are read last.
	var differences []Difference
	if err := tx.Where("pay_no = ? AND gateway = ? AND type = ?", record.payNo, r.Gateway, record.typ).Find(&differences).Error; err != nil {
		return false, err
	}
	for _, d := range differences {
		isRecord := slices.ContainsFunc(namesOf(d.row()), func(n name) bool { return slices.Contains(record.names(), n) })
		if isRecord && (d.Awaited || d.Kind == MissingAtGateway) {
			return true, nil
		}
	}
	listed, err := listings(tx.DB, record.typ, []int64{record.id})
	return len(listed) > 0, err
}
