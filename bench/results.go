package main

import "slices"

// sample is what one run measured.
type sample struct {
	rate     float64 // answers a second
	p50, p99 float64 // in milliseconds
	requests float64 // warm-up included

	statements, idleStatements float64 // that MySQL received, and would have received anyway
	residentMiB                []float64
}

// cell names the runs of one contender in one workload.
type cell struct {
	workload  string
	contender contender
}

type runs []sample

type results map[cell]runs

func rate(s sample) float64 { return s.rate }
func p50(s sample) float64  { return s.p50 }
func p99(s sample) float64  { return s.p99 }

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
