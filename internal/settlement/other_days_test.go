package settlement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/settlement"
)

const nextNoon = next + "T12:00:00Z"

func TestTheNextDaysFileOpensOneCase(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	own := []string{r.pay("A", noon), r.pay("B", noon)}
	nextDays := []string{r.pay("C", nextNoon), paymentLine("ghost", next+"T00:00:00Z")}

	for range 2 {
		report := r.run(day, file(nextDays...))
		require.Equal(t, settlement.Unsettled, report.Day.Status)
		require.False(t, report.Day.Final, "the daily job still owes the day a run")
		require.Empty(t, report.Day.Totals)
		require.Len(t, report.Differences.Rows, 1)
		require.Contains(t, r.onlyOpenCase().Detail, "another day's statement: its rows begin on "+next)
		require.Equal(t, settlement.CaseWrongStatement, r.onlyOpenCase().Kind)
	}
	require.Equal(t, settlement.Balanced, r.run(day, file(own...)).Day.Status)
	require.Empty(t, r.openCases())
	require.Equal(t, []string{"missing_here ghost"}, found(r.run(next, file(nextDays...))))
}

func TestAnEmptyStatementFromTheGatewayOpensOneCase(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	own := []string{r.pay("A", noon), r.pay("B", noon), r.refund("A", "R", noon)}
	r.publish("custom/" + day)
	require.True(t, r.run(day, nil).Day.Final, "the gateway's own word ends the daily job's tries")
	require.Contains(t, r.onlyOpenCase().Detail, "has no rows")

	require.Equal(t, settlement.Balanced, r.run(day, file(own...)).Day.Status)
	require.Empty(t, r.openCases())
}

func TestAWrongFileLeavesAnEarlierRunsFeesAndCases(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	before := r.run(day, file(r.pay("A", noon), strings.Replace(r.pay("B", noon), "25.00", "24.00", 1)))
	for range 2 {
		report := r.run(day, file(paymentLine("C", nextNoon)))
		require.Equal(t, before.Day.Totals, report.Day.Totals)
		require.EqualValues(t, 2, report.Day.Differences)
		require.ElementsMatch(t, []string{"amount_differs B", "wrong_statement"}, r.openCases())
		require.Equal(t, day, r.ledger()[0].SettledOn)
	}
}

func TestAFileOfTwoDaysSettlesEachByItsOwnRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	rows := []string{r.pay("A", noon), r.pay("B", late), r.pay("C", next+"T00:00:00Z"), r.pay("D", nextNoon)}
	for _, date := range []string{day, next, day} {
		report := r.run(date, file(rows...))
		require.Equal(t, settlement.Balanced, report.Day.Status)
		require.EqualValues(t, 2, report.Day.Matched)
		require.Equal(t, []api.SettlementTotal{{Currency: "CNY", PaymentCount: 2, Payments: 5000, Fees: 30, Net: 4970}}, report.Day.Totals)
	}
	for i, date := range []string{day, day, next, next} {
		require.Equal(t, date, r.ledger()[i].SettledOn)
	}
}

func TestFilesCutAtAnotherHourStillListEveryPayment(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	morning, evening := r.pay("morning", noon), r.pay("evening", day+"T20:00:00Z")
	r.run(day, file(morning))
	require.Equal(t, []string{"missing_at_gateway evening"}, r.openCases())
	require.Equal(t, settlement.Balanced, r.run(next, file(evening, r.pay("next", nextNoon))).Day.Status)
	require.Empty(t, r.openCases())
}
