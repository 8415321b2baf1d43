// Package settlement closes the books: it compares each gateway's statement of a day with orderd's
// own payments and refunds, both ways, and keeps the ledger that finance exports.
//
// A run reads and compares first, and writes only then, so a refused file changes nothing. It writes
// in short transactions that are safe to repeat, and marks the day settled in the last of them.
package settlement

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"orderd/api"
	"orderd/internal/gateway"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/lock"
)

// Service settles the days of every configured gateway.
type Service struct {
	DB        *db.DB
	Payments  Payments
	Providers map[string]gateway.Gateway // These are the configured gateways, by name.
	Locks     *lock.Locker
	Schedule  Schedule
	Log       *slog.Logger

	turns sync.Map // It holds a *sync.Mutex for each gateway, which its scheduled days queue for.
}

// Status says how a day's latest run ended.
type Status string

const (
	Unsettled      Status = "unsettled"
	Balanced       Status = "balanced"
	HasDifferences Status = "differences"
)

// Source says where a day's statement came from.
type Source string

const (
	FromGateway Source = "gateway"
	FromFile    Source = "file"
)

// Day is one gateway's day, as its latest run left it.
type Day struct {
	db.Serial
	Gateway string
	Date    string // YYYY-MM-DD in the gateway's zone
	Status  Status
	// Final is set by a run that began after the day's end. Until then the daily job owes one.
	Final       bool
	Source      Source
	Matched     int64
	Differences int64
	// Carried counts orderd's rows that are not listed, but that a neighbouring day may yet list.
	Carried     int64
	ForeignRows int64
	Totals      []api.SettlementTotal `gorm:"serializer:json"`
	Runs        int64
	Actor       string
	LastError   string // It says why the daily job has not settled it yet.
	SettledAt   *time.Time

	OpenCases int64 `gorm:"-"`
}

func (Day) TableName() string { return "settlements" }

// View is the day as callers see it.
func (d Day) View() api.Settlement {
	return api.Settlement{
		Gateway:         d.Gateway,
		Date:            d.Date,
		Status:          api.SettlementStatus(d.Status),
		Final:           d.Final,
		Source:          api.SettlementSource(d.Source),
		Matched:         d.Matched,
		DifferenceCount: d.Differences,
		OpenCases:       d.OpenCases,
		Carried:         d.Carried,
		Foreign:         d.ForeignRows,
		Totals:          d.Totals,
		Runs:            d.Runs,
		Actor:           d.Actor,
		LastError:       api.OrNull(d.LastError),
		SettledAt:       d.SettledAt,
	}
}

// Report is a day and some or all of its differences.
type Report struct {
	Day         Day
	Differences db.List[Difference]
}

// HasWrongStatement reports whether the last statement given had no row of the day.
func (r Report) HasWrongStatement() bool {
	return slices.ContainsFunc(r.Differences.Rows, func(d Difference) bool { return d.Type == wholeDay })
}

// First cuts the differences to a first page.
func (r Report) First(limit int) Report {
	if rows := r.Differences.Rows; len(rows) > limit {
		r.Differences = db.List[Difference]{Rows: rows[:limit], Next: strconv.FormatInt(rows[limit-1].ID, 10)}
	}
	return r
}

// View is the report as callers see it.
func (r Report) View() api.SettlementReport {
	d := r.Day.View()
	view := api.SettlementReport{
		Gateway:         d.Gateway,
		Date:            d.Date,
		Status:          d.Status,
		Final:           d.Final,
		Source:          d.Source,
		Matched:         d.Matched,
		DifferenceCount: d.DifferenceCount,
		OpenCases:       d.OpenCases,
		Carried:         d.Carried,
		Foreign:         d.Foreign,
		Totals:          d.Totals,
		Runs:            d.Runs,
		Actor:           d.Actor,
		LastError:       d.LastError,
		SettledAt:       d.SettledAt,
		NextCursor:      api.OrNull(r.Differences.Next),
	}
	for _, difference := range r.Differences.Rows {
		view.Differences = append(view.Differences, difference.View())
	}
	return view
}

// List returns the days that match the set fields of like, latest first.
func List(ctx context.Context, d *db.DB, like Day, page db.Page) (list db.List[Day], err error) {
	limit, after, err := page.Bounds()
	if err != nil {
		return list, err
	}
	q := d.Read(ctx).Where(&like).Order("date DESC, gateway DESC")
	if after > 0 {
		q = q.Where("(date, gateway) < (SELECT date, gateway FROM settlements WHERE id = ?)", after)
	}
	if list, err = db.Cut[Day](q, limit); err != nil {
		return list, err
	}
	for i := range list.Rows {
		if err := list.Rows[i].countOpenCases(ctx, d); err != nil {
			return list, err
		}
	}
	return list, nil
}

// Get reads a day, and a page of its differences.
func Get(ctx context.Context, d *db.DB, gateway, date string, page db.Page) (r Report, err error) {
	limit, after, err := page.Bounds()
	if err != nil {
		return r, err
	}
	if r.Day, err = db.One[Day](d.Read(ctx).Where("gateway = ?", gateway), "settlement of that gateway for", "date", date); err != nil {
		return r, err
	}
	q := d.Read(ctx).Where("settlement_id = ? AND id > ?", r.Day.ID, after).Order("id")
	if r.Differences, err = db.Cut[Difference](q, limit); err != nil {
		return r, err
	}
	return r, r.Day.countOpenCases(ctx, d)
}

func (d *Day) countOpenCases(ctx context.Context, database *db.DB) error {
	if d.Differences == 0 {
		return nil
	}
	return withOpenCase(database.Read(ctx)).Where("d.settlement_id = ?", d.ID).Count(&d.OpenCases).Error
}

// Gateways names the gateways that can be settled, in order.
func (s *Service) Gateways() []string { return slices.Sorted(maps.Keys(s.Providers)) }

// callable names the gateways whose statements orderd can fetch.
func (s *Service) callable() []string {
	return slices.DeleteFunc(s.Gateways(), func(name string) bool { return s.Providers[name].Traits().CallbacksOnly })
}

func (s *Service) gateway(name string) (gateway.Gateway, error) {
	if name == payment.GatewayOffline {
		return nil, errs.Invalid("offline payments have no statement to settle against; compare the ledger with the bank's own")
	}
	gateway, configured := s.Providers[name]
	if !configured {
		return nil, errs.Invalid("gateway %.40q is not configured; these are: [%s]", name, strings.Join(s.Gateways(), ", "))
	}
	return gateway, nil
}

func dateOf(day time.Time) string { return day.Format(time.DateOnly) }

func startOfDay(at time.Time, zone *time.Location) time.Time {
	year, month, day := at.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

// openDay locks the day's row, which it makes if need be.
func openDay(tx *db.Tx, gateway, date string) (Day, error) {
	var d Day
	err := tx.ForUpdate().Attrs(Day{Status: Unsettled}).FirstOrCreate(&d, Day{Gateway: gateway, Date: date}).Error
	return d, err
}

func changeDay(tx *db.Tx, gateway, date string, change func(*Day)) (Day, error) {
	d, err := openDay(tx, gateway, date)
	if err != nil {
		return d, err
	}
	change(&d)
	err = tx.Save(&d).Error
	return d, err
}
