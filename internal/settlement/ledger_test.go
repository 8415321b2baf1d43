package settlement_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
)

func TestLedgerPagesMissNothingWhereTimesAreEqual(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	r.pay("E", next+"T00:00:00Z")
	r.run(day, file(r.pay("B", noon), r.refund("B", "R", noon)))
	r.notify(payment.Notice{Type: payment.PaymentSucceeded, Gateway: "other", PayNo: "C", OrderNo: "none", Amount: 1, Currency: "JPY", OccurredAt: at(noon)})
	r.pay("D", noon)
	r.pay("A", day+"T11:59:59.999999Z")
	r.notify(payment.Notice{Type: payment.DisputeOpened, PayNo: "D", OccurredAt: at(noon)})
	r.notify(payment.Notice{Type: payment.RefundRefused, PayNo: "D", RefundNo: "failed", Amount: 1, OccurredAt: at(noon)})

	for want, filter := range map[string]settlement.LedgerFilter{
		"payment A, payment B 15, payment C, payment D, refund B -3, dispute D, payment E": {},
		"payment B 15, payment D, refund B -3, dispute D":                                  {From: at(noon), To: at(next + "T08:00:00+08:00"), Gateway: "custom"},
		"": {Gateway: "stripe"},
	} {
		for limit := 1; limit <= 7; limit++ {
			var words []string
			for page := (db.Page{Limit: &limit}); ; {
				list := gt.Must(settlement.Ledger(t.Context(), r.DB, filter, page))
				for _, row := range list.Rows {
					word := string(row.Type) + " " + row.PayNo
					if fee := row.View().Fee; fee != nil {
						word += " " + settlement.Money{Amount: *fee, Currency: "JPY"}.String()
					}
					words = append(words, strings.TrimSuffix(word, " JPY"))
				}
				if page.Cursor = list.Next; list.Next == "" {
					break
				}
			}
			require.Equal(t, want, strings.Join(words, ", "), "limit %d", limit)
		}
	}
	for _, cursor := range []string{"7", "1_2_3x", "-1_0_0", "9223372036854775807_0_0"} {
		_, err := settlement.Ledger(t.Context(), r.DB, settlement.LedgerFilter{}, db.Page{Cursor: cursor})
		require.Equal(t, errs.InvalidRequest, errs.CodeOf(err), cursor)
	}
}

func TestTheExportKeepsTextAsText(t *testing.T) {
	t.Parallel()
	r := newRig(t, now)
	cells := map[string]string{
		"4200000000000000000000000001": "4200000000000000000000000001\t", "007": "007\t", "1E5": "1E5\t", "3-4": "3-4\t",
		"1001": "1001", "乌龙茶, \"hot\"": "乌龙茶, \"hot\"", "A-1": "A-1",
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "\tx": "'\tx", "a;=1": "a;'=1",
	}
	for payNo := range cells {
		r.notify(payment.Notice{Type: payment.PaymentSucceeded, PayNo: payNo, OrderNo: "A", Amount: 1234, Currency: "KWD", OccurredAt: at(late)})
	}
	var export strings.Builder
	require.NoError(t, settlement.WriteLedgerCSV(t.Context(), r.DB, settlement.LedgerFilter{}, &export))
	require.True(t, strings.HasPrefix(export.String(), "\uFEFFtype,occurred_at,"))
	lines := gt.Must(csv.NewReader(strings.NewReader(export.String())).ReadAll())[1:]
	require.Len(t, lines, len(cells))
	for i, row := range r.ledger() {
		require.Equal(t, []string{"payment", late, "custom", "A", cells[row.PayNo], "", "", "unknown_order", "1.234", "KWD", "", "", "", "", "1.234", "gateway:custom"}, lines[i])
	}
}
