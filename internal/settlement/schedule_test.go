package settlement_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/job"
	"orderd/internal/settlement"
	"orderd/lock"
)

func (r *rig) awaitDays(gateway string, status settlement.Status, dates ...string) {
	r.t.Helper()
	r.eventually(func() bool { return slices.Equal(dates, r.days(gateway, status)) })
}

func (r *rig) backlog() int64 {
	return gt.Must(job.Measure(r.t.Context(), r.DB, r.Queue())).Depth
}

// awaitStart waits until the instances have the gateways, from when their days count.
func (r *rig) awaitStart() {
	r.eventually(func() bool {
		var gateways int64
		return r.DB.Read(r.t.Context()).Table("settlement_gateways").Count(&gateways).Error == nil && gateways == 2
	})
}

func TestEachDayIsSettledOnceAcrossClockChangesAndDowntime(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]string{"02:00 is skipped": "2026-03-28", "02:00 comes twice": "2026-10-24"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, midnight := newRig(t, first+"T12:00:00Z"), at(first+"T00:00:00Z")
			r.withRedis()
			r.Schedule = gt.Must(settlement.ParseSchedule("02:00", "Europe/Berlin"))
			var dates []string
			for i := range 6 {
				dates = append(dates, midnight.AddDate(0, 0, i).Format(time.DateOnly))
				r.publish("custom/" + dates[i])
				r.publish("other/" + dates[i])
			}
			settled := func(dates ...string) {
				r.awaitDays("custom", settlement.Balanced, dates...)
				r.awaitDays("other", settlement.Balanced, dates...)
				r.eventually(func() bool { return r.backlog() == 0 })
			}
			stops := []func(){r.startInstance(), r.startInstance()}
			r.awaitStart()
			r.setClock(midnight.Add(25 * time.Hour)) // the moment at which the clocks change
			settled(dates[0])
			r.setClock(midnight.Add(26 * time.Hour))
			for _, stop := range stops {
				stop()
			}

			r.setClock(midnight.AddDate(0, 0, 5).Add(12 * time.Hour))
			r.startInstance()
			r.startInstance()
			settled(dates[:5]...)
			for _, date := range dates[:5] {
				require.Equal(t, 1, r.fetched("custom/"+date), date)
				require.EqualValues(t, 1, gt.Must(settlement.Get(t.Context(), r.DB, "custom", date, db.Page{})).Day.Runs)
			}
			require.Zero(t, r.fetched("custom/"+dates[5]))
		})
	}
}

func TestALateStatementIsRetriedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, noon)
	r.withRedis()() // and all of it with Redis down
	line := r.pay("P", noon)
	r.publish("other/" + day)
	r.startInstance()
	r.awaitStart()
	r.setClock(at(next + "T01:59:00Z"))
	r.awaitDays("other", settlement.Unsettled, day)
	require.Zero(t, r.backlog())

	r.setClock(at(next + "T02:00:00Z"))
	r.awaitDays("other", settlement.Balanced, day)
	waiting := func() settlement.Day { return gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{})).Day }
	r.eventually(func() bool { return waiting().LastError != "" })
	require.Contains(t, waiting().LastError, "has not published")
	require.Equal(t, settlement.Unsettled, waiting().Status)
	require.Equal(t, 1, r.fetched("custom/"+day), "it backs off")
	require.Empty(t, r.cases(""), "not ready is not empty")

	// Time moves on with each look, since a back-off counts from the end of its try.
	passing := func(condition func() bool) {
		r.eventually(func() bool { r.setClock(r.DB.Now().Add(5 * time.Second)); return condition() })
	}
	r.setClock(at("2026-03-15T03:00:00Z"))
	passing(func() bool { return slices.Contains(r.openCases(), "unsettled") })
	r.publish("custom/"+day, line)
	passing(func() bool { return waiting().Status == settlement.Balanced })
	require.Empty(t, r.openCases())
}

func TestTheDailyStartWaitsForItsLock(t *testing.T) {
	t.Parallel()
	r := newRig(t, next+"T12:00:00Z")
	r.withRedis()
	r.publish("custom/"+day, r.pay("P", noon))
	require.NoError(t, r.Locks.Do(t.Context(), lock.Request{Names: []string{"job:daily-settlement"}}, func(context.Context, lock.Grant) error {
		require.NoError(t, r.Tasks()[0].Do(t.Context()))
		require.Equal(t, []string{day}, r.days("custom", settlement.Unsettled))
		require.Zero(t, r.backlog())
		r.startInstance()
		return nil
	}))
	r.awaitDays("custom", settlement.Balanced, day)
}
