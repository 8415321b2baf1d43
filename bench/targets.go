package main

import (
	"fmt"
	"slices"
	"time"
)

const (
	storedTarget     = 1_000_000
	memoryTargetSpan = 10 * time.Minute
	memoryTargetMiB  = 150
	flatGrowthMax    = 1.1
	// The idle baseline is not exact, so "no SQL" is under one statement in a thousand requests.
	noSQLPerRequest = 0.001
)

// verdict is one target, judged on medians.
type verdict struct {
	workload, target, measured string
	met                        bool
	// partial says how the run fell short of the size that the target names.
	partial string
}

// judge leaves out the targets whose workloads were not run.
func judge(all results, o options) (verdicts []verdict) {
	add := func(workload, target string, met bool, measured string, values ...any) {
		verdicts = append(verdicts, verdict{workload: workload, target: target, met: met, measured: fmt.Sprintf(measured, values...)})
	}
	faster := func(workload string, times float64, than string, base cell) {
		if ours, theirs := all[cell{workload, orderd}], all[base]; ours != nil && theirs != nil {
			ratio := ours.median(rate) / theirs.median(rate)
			add(workload, fmt.Sprintf("at least %.1f× %s", times, than), ratio >= times, "%.2f×", ratio)
		}
	}
	sooner := func(workload, target string, figure func(sample) float64, peer contender) {
		if ours, theirs := all[cell{workload, orderd}], all[cell{workload, peer}]; ours != nil && theirs != nil {
			add(workload, target, ours.median(figure) <= theirs.median(figure), "%.2f ms against %.2f ms", ours.median(figure), theirs.median(figure))
		}
	}
	noSQL := func(workload string) {
		if ours := all[cell{workload, orderd}]; ours != nil {
			var total sample
			for _, s := range ours {
				total.requests += s.requests
				total.statements += s.statements
				total.idleStatements += s.idleStatements
			}
			add(workload, "no SQL", total.statements-total.idleStatements < noSQLPerRequest*total.requests,
				"%s statements during %s requests; %s when idle as long",
				thousands(total.statements), thousands(total.requests), thousands(total.idleStatements))
		}
	}

	const bare = "the unprotected insert"
	faster("create", 1.0, bare, cell{"create", insert})
	faster("create", 1.4, "Fiber", cell{"create", fiber})
	faster("create", 2.3, "textbook", cell{"create", textbook})
	sooner("create", "p99 no worse than Fiber's", p99, fiber)
	faster("create-256", 1.4, bare, cell{"create-256", insert})
	sooner("one-client", "p50 no worse than without batching", p50, unbatched)
	noSQL("replay")
	faster("replay", 1.0, "Fiber's replays", cell{"replay", fiber})
	faster("callbacks", 0.6, bare, cell{"create", insert})
	faster("one-sku", 0.6, bare, cell{"create", insert})
	noSQL("sold-out")
	faster("sold-out", 4, bare, cell{"create", insert})
	faster("stored", 0.8, "the rate with a tenth as many", cell{"stored-tenth", orderd})
	if all[cell{"stored", orderd}] != nil && o.stored < storedTarget {
		verdicts[len(verdicts)-1].partial = "with fewer than " + thousands(storedTarget) + " orders"
	}
	for _, s := range all[cell{"memory", orderd}] {
		peak, quarter := slices.Max(s.residentMiB), len(s.residentMiB)/4
		early, late := median(s.residentMiB[quarter:2*quarter]), median(s.residentMiB[3*quarter:])
		add("memory", fmt.Sprintf("resident memory under %d MiB", memoryTargetMiB), peak < memoryTargetMiB, "%.0f MiB at most", peak)
		add("memory", fmt.Sprintf("flat: the last quarter at most %.1f× the second", flatGrowthMax), late <= flatGrowthMax*early,
			"%.0f MiB, then %.0f MiB", early, late)
		if o.memoryFor < memoryTargetSpan {
			verdicts[len(verdicts)-1].partial = "over less than " + memoryTargetSpan.String()
		}
	}
	return verdicts
}
