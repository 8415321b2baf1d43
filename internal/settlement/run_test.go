package settlement_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/cases"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
)

const (
	now   = "2026-03-20T12:00:00Z"
	day   = "2026-03-10"
	next  = "2026-03-11"
	noon  = day + "T12:00:00Z"
	late  = day + "T23:59:59.9995Z"
	early = next + "T00:00:01Z"
)

func TestEachDifferenceHasOneCaseUntilItIsGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	right := []string{
		r.pay("aB", noon), r.pay("Ab", noon), r.pay("short", noon), r.pay("euro", noon), r.pay("twice", noon),
		r.refund("aB", "R1", noon), r.refund("aB", "R2", noon),
	}
	wrong := []string{
		right[0], strings.Replace(right[2], "25.00", "24.99", 1), strings.Replace(right[3], "CNY", "EUR", 1), right[4], right[4], right[4],
		right[5], paymentLine("ghost", noon), refundLine("aB", "R3", noon),
	}
	want := []string{
		"amount_differs short", "amount_differs euro", "listed_twice twice", "missing_here ghost", "missing_here aB R3",
		"missing_at_gateway Ab", "missing_at_gateway aB R2",
	}
	var racers sync.WaitGroup
	for range 3 {
		racers.Go(func() {
			report, err := r.Run(t.Context(), settlement.Request{Gateway: "custom", Date: day, File: file(wrong...)})
			assert.NoError(t, err)
			assert.Equal(t, want, found(report))
		})
	}
	racers.Wait()
	stored := gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{}))
	require.Equal(t, want, found(stored))
	require.Equal(t, []int64{3, 3, 7}, []int64{stored.Day.Runs, stored.Day.Matched, stored.Day.OpenCases})
	require.Equal(t, "Line 3 of the statement of 2026-03-10 lists a payment of 24.99 CNY that orderd has as 25.00 CNY.", stored.Differences.Rows[0].Detail())
	require.ElementsMatch(t, want, r.cases(""))
	require.Len(t, r.ledger(), len(right), "a file records nothing")

	report := r.run(day, file(right...))
	require.Equal(t, settlement.Balanced, report.Day.Status)
	require.Equal(t, []api.SettlementTotal{{
		Currency: "CNY", PaymentCount: 5, Payments: 12500, RefundCount: 2, Refunds: 1000, Fees: 69, Net: 11431,
	}}, report.Day.Totals)
	require.Empty(t, r.openCases())

	r.run(day, file(wrong...))
	require.ElementsMatch(t, want, r.openCases(), "a difference that is back is seen again")
	require.Empty(t, r.ledger()[1].SettledOn, "no statement lists Ab now")
}

func TestARefusedFileChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	line := r.pay("P", noon)
	before := r.run(day, file(line))
	for want, request := range map[string]settlement.Request{
		"line 3":            {Gateway: "custom", Date: day, File: file(paymentLine("ghost", noon), "payment,Q,,O,2x,CNY,0,"+noon+"\n")},
		"another day's":     {Gateway: "custom", Date: "2026-03-15", File: file(line)},
		"has not begun":     {Gateway: "custom", Date: "2026-03-21", File: file(line)},
		"date must be":      {Gateway: "custom", Date: "2026-02-30", File: file(line)},
		"[custom, other]":   {Gateway: "stripe", Date: day},
		"has not published": {Gateway: "custom", Date: next},
		"add up":            {Gateway: "custom", Date: day, File: file(strings.Repeat("payment,Q,,O,1000000000000000,JPY,0,"+noon+"\n", 1001))},
	} {
		_, err := r.Run(t.Context(), request)
		require.ErrorContains(t, err, want)
		require.NotEqual(t, errs.Internal, errs.CodeOf(err))
	}
	require.Equal(t, []settlement.Day{before.Day}, gt.Must(settlement.List(t.Context(), r.DB, settlement.Day{}, db.Page{})).Rows)
	require.Empty(t, r.cases(""))
}

func TestTheLastInstantOfADayBelongsToIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.pay("last", day+"T23:59:59.9999999Z")
	r.pay("late", late)
	first := r.pay("first", next+"T00:00:00Z")
	require.Empty(t, found(r.run(next, file(first))))
	require.Equal(t, []string{"missing_at_gateway last", "missing_at_gateway late"}, found(r.run(day, file(r.pay("listed", noon)))))
}

func TestAPaymentAtMidnightMustBeOnExactlyOneStatement(t *testing.T) {
	t.Parallel()
	for _, dates := range [][]string{{day, next}, {next, day}} {
		r := newRig(t, now)
		for _, payNo := range []string{"own", "slipped", "neither", "both"} {
			r.pay(payNo, late)
		}
		r.pay("hasty", early)
		r.pay("slow", noon)
		statements := map[string][]string{
			day:  {paymentLine("own", late), paymentLine("both", late), paymentLine("hasty", late)},
			next: {paymentLine("slipped", early), paymentLine("both", early), paymentLine("slow", early)},
		}
		report := r.run(dates[0], file(statements[dates[0]]...))
		if dates[0] == day {
			require.EqualValues(t, 2, report.Day.Carried)
			require.Equal(t, []string{"missing_at_gateway slow"}, r.openCases())
		}
		want := []string{"listed_twice both", "missing_at_gateway neither"}
		require.Equal(t, want, found(r.run(dates[1], file(statements[dates[1]]...))))
		for _, date := range append(dates, dates...) {
			require.ElementsMatch(t, want, r.openCases())
			r.run(date, file(statements[date]...))
		}
	}
}

func TestOnlyTheGatewaysOwnStatementHeals(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.order("O-lost", 2500, "CNY")
	r.pay("spelled", noon)
	rows := []string{
		refundLine("lost", "R1", noon), paymentLine("lost", noon),
		"payment,nameless,,,1.00,CNY,0," + noon + "\n", "payment,SPELLED,,O-spelled,25.00,CNY,0," + noon + "\n",
	}
	r.run(day, file(rows...))
	require.Len(t, r.ledger(), 1)

	r.publish("custom/"+day, rows...)
	unhealed := []string{"missing_here nameless", "missing_here SPELLED", "missing_at_gateway spelled"}
	report := r.run(day, nil)
	require.Equal(t, append([]string{"missing_here lost R1 healed", "missing_here lost healed"}, unhealed...), found(report))
	require.Zero(t, report.Day.Matched)
	require.ElementsMatch(t, unhealed, r.openCases())
	healed := gt.Must(payment.List(t.Context(), r.DB, payment.Payment{PayNo: "lost"}, db.Page{})).Rows[0]
	require.Equal(t, []any{payment.Applied, int64(500), at(noon)}, []any{healed.Disposition, healed.AmountRefunded, healed.PaidAt.UTC()})
	require.Equal(t, settlement.Money{Amount: 15, Currency: "CNY"}, r.ledger()[1].Fee)

	report = r.run(day, nil)
	require.Equal(t, unhealed, found(report))
	require.EqualValues(t, 2, report.Day.Matched)
}

func TestAMissingPaymentsCaseClosesWhenItArrives(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.withRedis()
	r.run(day, file(paymentLine("same", noon), strings.Replace(paymentLine("other", noon), "25.00", "26.00", 1), paymentLine("never", noon)))
	r.startInstance()
	r.pay("same", noon)
	r.pay("other", noon)
	r.eventually(func() bool { return len(r.cases(cases.StatusResolved)) == 2 })
	require.ElementsMatch(t, []string{"amount_differs other", "missing_here never"}, r.openCases())
	require.Equal(t, []string{"missing_here same healed", "amount_differs other", "missing_here never"},
		found(gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{}))))
	require.Equal(t, day, r.ledger()[0].SettledOn)
}

func TestARunCutOffAtAnyTransactionIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	for cutAt := 1; ; cutAt++ {
		// Each round has a day and numbers of its own.
		date := at(noon).AddDate(0, 0, -2*cutAt).Format(time.DateOnly)
		when, kept, lost, unlisted := date+"T12:00:00Z", "kept"+date, "lost"+date, "unlisted"+date
		r.order("O-"+lost, 2500, "CNY")
		r.pay(unlisted, when)
		r.publish("custom/"+date, r.pay(kept, when), paymentLine(lost, when))

		ctx, cut := context.WithCancel(t.Context())
		ticks := 0
		r.onTick = func() {
			if ticks++; ticks == cutAt {
				cut()
			}
		}
		_, err := r.Run(ctx, settlement.Request{Gateway: "custom", Date: date})
		cut()
		require.NotContains(t, r.days("custom", settlement.Balanced), date, "half a run must not pass for a balanced day")

		report := r.run(date, nil)
		require.Contains(t, found(report), "missing_at_gateway "+unlisted)
		require.Len(t, r.cases(""), cutAt)
		require.Len(t, r.ledger(), 3*cutAt)
		for _, row := range r.ledger()[:3] {
			require.Equal(t, row.PayNo != unlisted, row.SettledOn == date)
		}
		if err == nil {
			require.Greater(t, cutAt, 6)
			return
		}
	}
}

func TestADeadRunsClaimRunsOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.run(day, file())
	require.NoError(t, r.DB.Tx(t.Context(), func(tx *db.Tx) error {
		return tx.Exec("UPDATE settlement_gateways SET claim = 'dead'").Error
	}))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := r.Run(ctx, settlement.Request{Gateway: "custom", Date: day, File: file()})
	require.True(t, db.Blocked(err), "%v", err)

	r.setClock(at(now).Add(10 * time.Second))
	require.EqualValues(t, 2, r.run(day, file()).Day.Runs)
}

func TestTodaySoFarIsNotTheDaysSettlement(t *testing.T) {
	t.Parallel()
	r := newRig(t, noon)
	r.publish("custom/"+day, r.pay("before", day+"T11:00:00Z"))
	r.pay("meanwhile", noon)
	report := r.run(day, nil)
	require.Equal(t, []any{settlement.Balanced, false, int64(1)}, []any{report.Day.Status, report.Day.Final, report.Day.Carried})
}

func TestADayLargerThanAnyChunk(t *testing.T) {
	t.Parallel()
	const payments, ghosts = 5200, 230
	r := newRig(t, now)
	fill(t, r.DB, payments)
	var rows []string
	for i := range payments + ghosts {
		rows = append(rows, fmt.Sprintf("payment,%s,,,25.00,CNY,0.15,%s\n", payNoOf(i), noon))
	}
	report := r.run(day, file(rows...))
	require.Equal(t, []int64{payments, ghosts, ghosts}, []int64{report.Day.Matched, report.Day.Differences, report.Day.OpenCases})
	page := gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{Cursor: fmt.Sprint(report.Differences.Rows[199].ID)}))
	require.Equal(t, found(report)[200:], found(page))

	report = r.run(day, file(rows[:payments]...))
	require.Equal(t, settlement.Balanced, report.Day.Status)
	require.Empty(t, r.openCases())
	var export strings.Builder
	require.NoError(t, settlement.WriteLedgerCSV(t.Context(), r.DB, settlement.LedgerFilter{}, &export))
	require.Equal(t, payments, strings.Count(export.String(), ",0.15,CNY,"+day+","))
}

func TestAPaymentNearMidnightIsNotHealedBesideItself(t *testing.T) {
	t.Parallel()
	r, late := newRig(t, now), day+"T23:50:00Z"
	r.pay("spelled", late)
	r.publish("custom/"+day, "payment,SPELLED,,O-spelled,25.00,CNY,0,"+late+"\n")
	require.Equal(t, []string{"missing_here SPELLED"}, found(r.run(day, nil)))
	require.Len(t, r.ledger(), 1)
}
