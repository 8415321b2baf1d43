package settlement_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
)

func TestAHeaderAloneIsRefusedForADayThatHadRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	refuse := func(date, why string) {
		_, err := r.Run(t.Context(), settlement.Request{Gateway: "custom", Date: date, File: file()})
		require.Equal(t, errs.InvalidRequest, errs.CodeOf(err))
		require.ErrorContains(t, err, why)
	}
	before := r.run(day, file(paymentLine("ghost", noon)))
	refuse(day, "an earlier statement of "+day+" had some")
	require.Equal(t, before.Day, gt.Must(settlement.Get(t.Context(), r.DB, "custom", day, db.Page{})).Day)
	require.Equal(t, []string{"missing_here ghost"}, r.openCases())

	for _, payNo := range []string{"one", "two"} {
		r.pay(payNo, nextNoon)
		refuse(next, "orderd has payments or refunds on "+next)
	}
	require.Equal(t, settlement.Balanced, r.run("2026-03-15", file()).Day.Status)
}

func TestDismissingAWrongStatementSettlesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.pay("A", noon)
	for range 2 {
		r.run(day, file(paymentLine("B", nextNoon)))
		if len(r.openCases()) > 0 {
			r.dismiss(r.onlyOpenCase().CaseNo)
		}
		require.Equal(t, []string{day}, r.days("custom", settlement.Unsettled))
	}
}
