//go:build unix

package workload

import (
	"encoding/json"
	"time"

	"orderd/api"
	"orderd/internal/payment"
	"orderd/test/rig"
)

const settleEvery = 10 * time.Second

// keepSettling settles the day that the provider is still filling, beside the daily job. So each run
// meets payments whose callbacks are under way, and records those that it finds missing.
func (w *Workload) keepSettling() {
	for due := time.Now().Add(settleEvery / 2); !w.stopping.Load() && w.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().Before(due) {
			continue
		}
		yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
		answer := w.race(rig.Post("/api/settlements", api.NewSettlement{Gateway: gateway, Date: yesterday}), 1)[0].Answer
		w.count("settlement")
		for _, d := range rig.Decode[api.SettlementReport](answer).Differences {
			if d.Healed {
				w.count("row healed by a settlement")
			}
		}
		due = time.Now().Add(settleEvery)
	}
}

// reconcile settles each day on which the provider booked something. Now that all is quiet, every row must match.
func (w *Workload) reconcile() {
	theirs, rows := w.d.Provider.Books(), map[string]int{}
	for _, p := range theirs.Payments {
		rows[p.At.Format(time.DateOnly)]++
	}
	for _, r := range theirs.Refunds {
		if r.Status != payment.RefundFailed {
			rows[r.At.Format(time.DateOnly)]++
		}
	}
	for day, listed := range rows {
		var report struct{ Matched int }
		output, err := w.d.Command("reconcile", "--gateway", gateway, "--date", day, "--json")
		if err != nil || json.Unmarshal([]byte(output), &report) != nil || report.Matched != listed {
			w.found("the %d rows of %s do not settle: %v: %.1000s", listed, day, err, output)
		}
	}
}
