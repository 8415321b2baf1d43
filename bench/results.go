package main

import (
	"slices"
	"time"
)

// sample is what one run measured.
type sample struct {
	pool     int
	rate     float64 // answers a second
	latency  percentiles
	requests float64 // warm-up included

	statements, idleStatements float64 // that MySQL received, and would have received anyway
	costOfEach                 cost
	residentMiB                []float64
	webhooks                   *deliveries
	indexes                    []indexSize
}

// percentiles are in milliseconds.
type percentiles struct{ p50, p99 float64 }

func percentilesOf(spans []time.Duration) percentiles {
	sorted := slices.Sorted(slices.Values(spans))
	millis := func(percent int) float64 { return sorted[len(sorted)*percent/100].Seconds() * 1000 }
	return percentiles{p50: millis(50), p99: millis(99)}
}

// cell names the runs of one contender in one workload.
type cell struct {
	workload  string
	contender contender
}

type runs []sample

type results map[cell]runs

// compared returns the cells that belong side by side. Work that only orderd can do stands beside the
// unprotected insert's creates.
func (all results) compared(w workload) (cells []cell) {
	for _, c := range w.contenders {
		cells = append(cells, cell{w.name, c})
	}
	if bare := (cell{"create", insert}); w.besideInsert && all[bare] != nil {
		cells = append(cells, bare)
	}
	return cells
}

func rate(s sample) float64 { return s.rate }
func p50(s sample) float64  { return s.latency.p50 }
func p99(s sample) float64  { return s.latency.p99 }

func (r runs) each(figure func(sample) float64) (values []float64) {
	for _, s := range r {
		values = append(values, figure(s))
	}
	return values
}

func (r runs) median(figure func(sample) float64) float64 { return median(r.each(figure)) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// medianOfQuarter takes a series in time, and a quarter from 1 to 4.
func medianOfQuarter(series []float64, quarter int) float64 {
	return median(series[len(series)*(quarter-1)/4 : len(series)*quarter/4])
}
