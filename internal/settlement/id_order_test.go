package settlement_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
	"orderd/internal/settlement"
)

func TestARunReplacesTheLastOnesDifferencesWhateverTheirIDs(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	testenv.ReverseIDs(t, r.DB.Read(t.Context()))
	paid := r.pay("P", noon)
	lines, want := []string{paid}, []string{}
	for i := range 120 { // They take more than one transaction.
		payNo := fmt.Sprint("ghost-", i)
		lines = append(lines, paymentLine(payNo, noon))
		want = append(want, "missing_here "+payNo)
	}
	r.run(day, file(append(lines, paymentLine("gone", noon))...))

	r.run(day, file(lines...))
	stored := gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{Limit: new(1000)}))
	require.ElementsMatch(t, want, found(stored))
	require.ElementsMatch(t, want, r.openCases())

	require.Equal(t, settlement.Balanced, r.run(day, file(paid)).Day.Status)
	require.Empty(t, r.openCases())
	require.Equal(t, day, r.ledger()[0].SettledOn)
}
