package settlement_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
)

// A cursor is refused, or the pages from it are the rest of the ledger, with no row skipped or repeated.
func FuzzLedgerCursor(f *testing.F) {
	r := newRig(f, now)
	r.pay("A", day+"T11:59:59.999999Z")
	r.pay("B", noon)
	r.pay("C", noon)
	r.refund("B", "R", noon)
	r.notify(payment.Notice{Type: payment.DisputeOpened, PayNo: "C", OccurredAt: at(noon)})
	r.pay("D", next+"T00:00:00Z")
	whole := r.ledger()
	require.Len(f, whole, 6)
	for limit := 1; limit < len(whole); limit++ {
		f.Add(gt.Must(settlement.Ledger(f.Context(), r.DB, settlement.LedgerFilter{}, db.Page{Limit: &limit})).Next)
	}

	f.Fuzz(func(t *testing.T, cursor string) {
		page := db.Page{Limit: new(4), Cursor: cursor}
		first, err := settlement.Ledger(t.Context(), r.DB, settlement.LedgerFilter{}, page)
		if err != nil {
			require.Equal(t, errs.InvalidRequest, errs.CodeOf(err), err)
			return
		}
		rest := first.Rows
		if first.Next != "" {
			page.Cursor = first.Next
			second, err := settlement.Ledger(t.Context(), r.DB, settlement.LedgerFilter{}, page)
			require.NoError(t, err)
			require.Empty(t, second.Next)
			rest = slices.Concat(rest, second.Rows)
		}
		require.LessOrEqual(t, len(rest), len(whole))
		for i, want := range whole[len(whole)-len(rest):] {
			require.Equal(t, want, rest[i])
		}
	})
}
