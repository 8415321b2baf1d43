package settlement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"orderd/internal/cases"
	"orderd/internal/event"
	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/platform/valid"
	"orderd/lock"
)

// LockName is the lock under which an instance starts the daily settlement.
const LockName = "job:daily-settlement"

// CaseUnsettled is opened when the daily job has failed at a day for patience.
const CaseUnsettled cases.Kind = "unsettled"

const (
	queueName = "settlements"
	patience  = 4 * 24 * time.Hour // Alipay takes three days to admit that a day had no trades
	// lookBack is how long before orderd had a gateway a payment can be dated and still bring its
	// day onto the list. One wrong date must not add decades.
	lookBack = 31 * 24 * time.Hour
)

// Schedule is the time of day at which the daily settlement starts.
type Schedule struct {
	Hour, Minute int
	Zone         *time.Location
}

// ParseSchedule reads a time of day such as "02:00", and a zone's name; "" is the machine's zone.
func ParseSchedule(at, zone string) (Schedule, error) {
	clock, err := time.Parse("15:04", at)
	if err != nil {
		return Schedule{}, fmt.Errorf("ORDERD_SETTLE_AT must be a time of day such as 02:00, not %q", at)
	}
	location, err := time.LoadLocation(cmp.Or(zone, "Local"))
	if err != nil {
		return Schedule{}, fmt.Errorf("ORDERD_TIME_ZONE must be a zone such as Asia/Shanghai, not %q", zone)
	}
	return Schedule{clock.Hour(), clock.Minute(), location}, nil
}

// lastStart is the latest start up to now. Each date has exactly one, also where the clocks skip the
// time of day or show it twice. No timer is involved, so a start that nobody was up for is not lost.
func (s Schedule) lastStart(now time.Time) time.Time {
	year, month, day := now.In(s.Zone).Date()
	for ; ; day-- {
		start := time.Date(year, month, day, s.Hour, s.Minute, 0, 0, s.Zone)
		if start.Hour() != s.Hour || start.Minute() != s.Minute { // The clocks skip that time, so it starts when they jump.
			began, ends := start.ZoneBounds()
			if start.Sub(began).Abs() < ends.Sub(start).Abs() {
				start = began
			} else {
				start = ends
			}
		}
		if !start.After(now) {
			return start
		}
	}
}

// Queue settles the days that are due. Each gateway is a lane, so one that fails holds up no other.
func (s *Service) Queue() job.Queue {
	return job.Queue{Name: queueName, Lanes: s.callable(), Work: s.work}
}

// Tasks keep the list of days, start those that are due, and watch for rows that were missing here.
func (s *Service) Tasks() []job.Task {
	return []job.Task{
		{Name: "daily settlement", Every: time.Second, Timeout: time.Minute, Do: s.watchClock()},
		{Name: "rows missing here", Every: 500 * time.Millisecond, Do: s.watchAwaited()},
	}
}

func (s *Service) watchClock() func(context.Context) error {
	var seen, started time.Time
	listed := map[string]*calendar{}
	return func(ctx context.Context) error {
		now := s.DB.Now()
		start := s.Schedule.lastStart(now)
		// A start that waits for its lock is for the days that were listed when it came.
		if waiting := start.Equal(seen) && !start.Equal(started); !waiting {
			for name, gateway := range s.Providers {
				listed[name] = cmp.Or(listed[name], &calendar{})
				if err := s.listDays(ctx, gateway.Traits(), listed[name], now); err != nil {
					return err
				}
			}
		}
		seen = start
		if start.Equal(started) {
			return nil
		}
		queue := func(ctx context.Context, _ lock.Grant) error { return s.queueDays(ctx, start) }
		err := s.Locks.Do(ctx, lock.Request{Names: []string{LockName}, Lease: claimLease}, queue)
		if errors.Is(err, lock.ErrUnavailable) {
			err = queue(ctx, lock.Grant{}) // The lock only saves work: unique keys guard each day and its job.
		}
		if err == nil {
			started = start
		}
		if errors.Is(err, lock.ErrBusy) {
			return nil
		}
		return err
	}
}

// calendar is the days of a gateway that this instance knows to have their rows.
type calendar struct {
	since      time.Time // This is when orderd first had the gateway.
	first, end time.Time
}

// listDays gives each day that is over a row, from the first that fell due after orderd had the
// gateway, or from that of its first payment.
func (s *Service) listDays(ctx context.Context, t payment.Traits, listed *calendar, now time.Time) error {
	if listed.since.IsZero() {
		var a account
		err := s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
			a, err = openAccount(tx, t.Name)
			return err
		})
		if err != nil {
			return err
		}
		listed.since = a.CreatedAt
	}
	first, end := startOfDay(s.Schedule.lastStart(listed.since), t.Zone), startOfDay(now, t.Zone)
	earliest := books[0].between(s.DB.Read(ctx), t.Name, listed.since.Add(-lookBack), first).Order("paid_at").Limit(1)
	if err := books[0].each(earliest, func(p booked) { first = startOfDay(p.at.Time, t.Zone) }); err != nil {
		return err
	}
	if first.Equal(listed.first) && end.Equal(listed.end) {
		return nil
	}
	var known []string
	if err := s.DB.Read(ctx).Model(&Day{}).Where("gateway = ?", t.Name).Order("date").Pluck("date", &known).Error; err != nil {
		return err
	}
	for day := first; day.Before(end); day = day.AddDate(0, 0, 1) {
		if _, ok := slices.BinarySearch(known, dateOf(day)); ok {
			continue
		}
		err := s.DB.Tx(ctx, func(tx *db.Tx) error {
			_, err := openDay(tx, t.Name, dateOf(day))
			return err
		})
		if err != nil {
			return err
		}
	}
	listed.first, listed.end = first, end
	return nil
}

// queueDays gives a job to each day that was over at the start, and is not settled.
func (s *Service) queueDays(ctx context.Context, start time.Time) error {
	for _, name := range s.callable() {
		var dates []string
		today := dateOf(start.In(s.Providers[name].Traits().Zone))
		err := s.DB.Read(ctx).Model(&Day{}).Where("gateway = ? AND date < ? AND NOT final", name, today).Order("date").Pluck("date", &dates).Error
		if err != nil {
			return err
		}
		for _, date := range dates {
			if err := s.DB.Tx(ctx, func(tx *db.Tx) error { return job.Wake(tx, queueName, name, name+"/"+date) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) work(ctx context.Context, j job.Job) error {
	name, date, _ := strings.Cut(j.Subject, "/")
	// After a long outage, this keeps all the missed statements from being downloaded at once.
	turn, _ := s.turns.LoadOrStore(name, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	day, err := db.One[Day](s.DB.Read(ctx).Where("gateway = ?", name), "day", "date", date)
	if err != nil {
		return err
	}
	if day.Final {
		return nil
	}
	report, failure := s.settle(ctx, Request{Gateway: name, Date: date, Actor: event.System}, false)
	if failure == nil {
		s.Log.Info("settled a day", "gateway", name, "date", date, "matched", report.Day.Matched, "differences", report.Day.Differences)
		return nil
	}
	err = s.DB.Tx(ctx, func(tx *db.Tx) error {
		day, err := changeDay(tx, name, date, func(d *Day) {
			if !d.Final {
				d.LastError = valid.Clip(failure.Error())
			}
		})
		if err != nil {
			return err
		}
		if day.Final || tx.Now.Sub(j.CreatedAt) < patience {
			return nil
		}
		detail := fmt.Sprintf("The day %s is still not settled: %s. Settle it with a file if this lasts.", date, day.LastError)
		return cases.Open(tx, cases.Case{Kind: CaseUnsettled, Gateway: name, Detail: detail}, name, date)
	})
	if err == nil && errors.Is(failure, gateway.ErrStatementNotReady) {
		return job.ErrNotYet
	}
	return errors.Join(failure, err)
}
