package settlement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/cases"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
)

func (r *rig) onlyOpenCase() cases.Case {
	r.t.Helper()
	open := gt.Must(cases.List(r.t.Context(), r.DB, cases.Case{Status: cases.StatusOpen}, db.Page{})).Rows
	require.Len(r.t, open, 1)
	return open[0]
}

func (r *rig) dismiss(caseNo string) {
	require.NoError(r.t, r.DB.Tx(r.t.Context(), func(tx *db.Tx) error {
		c, _, err := cases.Lock(tx, caseNo)
		require.NoError(r.t, err)
		_, err = cases.Resolve(tx, c, string(api.CaseActionDismiss), "", "test")
		return err
	}))
}

func TestAnOpenCaseSaysWhatIsSoNow(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	line := r.pay("P", noon)
	r.run(day, file(strings.Replace(line, "25.00", "24.99", 1)))
	first := r.onlyOpenCase()
	r.run(day, file("\n", strings.Replace(line, "25.00", "12.34", 1)))
	require.Equal(t, first.CaseNo, r.onlyOpenCase().CaseNo)
	require.Equal(t, "Line 3 of the statement of 2026-03-10 lists a payment of 12.34 CNY that orderd has as 25.00 CNY.", r.onlyOpenCase().Detail)
}

func TestADismissalHoldsOnlyForTheAmountsThatWereDismissed(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	line := r.pay("P", noon)
	aCentShort, farShort := strings.Replace(line, "25.00", "24.99", 1), strings.Replace(line, "25.00", "2.34", 1)

	// The case as the first release stored it, so that a change of its number or wording shows here.
	cause := []string{"custom", "payment", "P", "", "0"}
	require.NoError(t, r.DB.Tx(t.Context(), func(tx *db.Tx) error {
		return cases.Open(tx, cases.Case{
			Kind: "amount_differs", Gateway: "custom", PayNo: "P",
			Detail: "Line 9 of the statement of 2026-03-10 lists a payment of 24.99 CNY that orderd has as 25.00 CNY.",
		}, cause...)
	}))
	r.dismiss(r.onlyOpenCase().CaseNo)

	r.run(day, file(aCentShort))
	require.Empty(t, r.openCases())
	r.run(day, file(farShort))
	require.Contains(t, r.onlyOpenCase().Detail, "2.34 CNY")
	r.run(day, file(aCentShort))
	require.Empty(t, r.openCases())

	r.run(day, file(farShort))
	r.dismiss(r.onlyOpenCase().CaseNo)
	r.run(day, file(farShort))
	require.Empty(t, r.openCases())
}

func TestTheGatewaysAnswerInACaseDoesNotUndoItsDismissal(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.run(day, file(paymentLine("ghost", noon)))
	c := r.onlyOpenCase()
	require.NoError(t, r.DB.Tx(t.Context(), func(tx *db.Tx) error {
		if _, _, err := cases.Lock(tx, c.CaseNo); err != nil {
			return err
		}
		return cases.Amend(tx, c.CaseNo, c.Detail+" The gateway's query gives another payment for its attempt: Q, of 9.00 CNY.")
	}))
	r.dismiss(c.CaseNo)
	r.run(day, file(paymentLine("ghost", noon)))
	require.Empty(t, r.openCases())
}
