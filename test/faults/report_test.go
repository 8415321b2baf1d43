//go:build unix

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// report is what one seed did. Requests and tries are those made while the faults lasted.
type report struct {
	requests, failedTries, intents int64
	orders                         int
	stories                        map[string]int64
	stormy, settling               time.Duration
}

// print writes the three lines that scripts/faults adds up, at once so that no other seed comes between them.
func (r *report) print(seed uint64, s *storm) {
	verdict := "ok"
	if s.t.Failed() {
		verdict = "BROKEN"
	}
	var faults int64
	for _, times := range s.struck {
		faults += times
	}
	fmt.Printf("seed %d: %s, %d requests answered, %d faults, %d tries failed, %d intents, %d orders, %d lost commit replies; "+
		"%.0f s of faults, %.0f s to settle and check\n  faults: %s\n  stories: %s\n",
		seed, verdict, r.requests, faults, r.failedTries, r.intents, r.orders, s.mysql.lossy.Lost.Load(),
		r.stormy.Seconds(), r.settling.Seconds(), listCounts(s.struck), listCounts(r.stories))
}

func listCounts(counts map[string]int64) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, fmt.Sprint(counts[name], " ", name))
	}
	return strings.Join(list, "; ")
}
