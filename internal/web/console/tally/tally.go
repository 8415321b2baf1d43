// Package tally keeps the overview's figures, so that showing them costs the same however many
// orders there are. It works in the background, and adds nothing to the making of an order.
package tally

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"orderd/internal/money"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
	"orderd/internal/platform/metrics"
)

const (
	slotLength = 15 * time.Minute
	slotFormat = "2006-01-02T15:04"
)

// Series names what is counted.
type Series string

// Created counts orders by when they were made, and Paid by when they were paid.
func Created(currency string) Series { return Series("created " + currency) }
func Paid(currency string) Series    { return Series("paid " + currency) }

// Stopped counts the duplicates that a layer stopped.
func Stopped(layer errs.Layer) Series { return Series("stopped " + layer) }

// Sum is a number of things and their amount.
type Sum struct{ Number, Amount int64 }

// plus stops at money.Max, so that a month of slots cannot overflow.
func (s Sum) plus(more Sum) Sum {
	return Sum{s.Number + more.Number, min(s.Amount+more.Amount, money.Max)}
}

type tally struct {
	db.Serial
	Slot           string
	Series         Series
	Number, Amount int64
}

func slotOf(at time.Time) string { return at.UTC().Truncate(slotLength).Format(slotFormat) }

// cell is one series in one slot.
type cell struct {
	slot   string
	series Series
}

// additions are sums on their way into the table.
type additions map[cell]Sum

func (a additions) add(at time.Time, series Series, more Sum) {
	c := cell{slotOf(at), series}
	a[c] = a[c].plus(more)
}

func (a additions) store(tx *db.Tx) error {
	// Every instance takes the rows in this order, so that two of them cannot deadlock.
	inOrder := func(a, b cell) int { return cmp.Or(cmp.Compare(a.slot, b.slot), cmp.Compare(a.series, b.series)) }
	for _, c := range slices.SortedFunc(maps.Keys(a), inOrder) {
		t := tally{Slot: c.slot, Series: c.series}
		if err := tx.ForUpdate().Where("slot = ? AND series = ?", c.slot, c.series).Find(&t).Error; err != nil {
			return err
		}
		sum := Sum{t.Number, t.Amount}.plus(a[c])
		t.Number, t.Amount = sum.Number, sum.Amount
		if err := tx.Save(&t).Error; err != nil {
			return err
		}
	}
	return nil
}

// Totals adds up every series over a half-open range.
func Totals(ctx context.Context, d *db.DB, from, to time.Time) (map[Series]Sum, error) {
	var rows []tally
	err := d.Read(ctx).Select("series, SUM(number) AS number, SUM(amount) AS amount").
		Where("slot >= ? AND slot < ?", slotOf(from), slotOf(to)).Group("series").Find(&rows).Error
	totals := map[Series]Sum{}
	for _, row := range rows {
		totals[row.Series] = Sum{row.Number, row.Amount}
	}
	return totals, err
}

// Daily returns a series for so many days from first, which is a midnight in the zone wanted.
func Daily(ctx context.Context, d *db.DB, series Series, first time.Time, days int) ([]Sum, error) {
	starts := make([]string, days+1)
	for day := range starts {
		starts[day] = slotOf(first.AddDate(0, 0, day))
	}
	var rows []tally
	err := d.Read(ctx).Where("slot >= ? AND slot < ? AND series = ?", starts[0], starts[days], series).Find(&rows).Error
	sums := make([]Sum, days)
	for _, row := range rows {
		day, atMidnight := slices.BinarySearch(starts, row.Slot)
		if !atMidnight {
			day--
		}
		sums[day] = Sum{sums[day].Number + row.Number, sums[day].Amount + row.Amount}
	}
	return sums, err
}

const roundEvery = 2 * time.Second

// Duplicates keeps the count of stopped duplicates up to date.
func Duplicates(d *db.DB, m *metrics.Metrics) job.Task {
	reported := map[errs.Layer]int64{}
	count := func(ctx context.Context) error { return countDuplicates(ctx, d, m, reported) }
	return job.Task{Name: "tally duplicates", Every: roundEvery, Do: count}
}
