package behaviour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "orderd/internal/app/apptest"
	"orderd/internal/audit"
)

func TestTheAuditReportsDamageToUnitsPartsAndVoids(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true
	d.Stock("cup", 99)
	named := func(name string) []Object { return []Object{items("cup", 2), {"order_no": name}} }

	oversold := newPaidOrderOf(t, d, named("oversold")...)
	oversold.refund(restocking("cup", 900))
	oversold.ship().Is(200)
	lost := newPaidOrderOf(t, d, named("lost")...)
	lost.parcel(Object{"replaces": lost.parcel(nil).ID, "lost": true})
	twice := newPaidOrderOf(t, d, named("twice")...)
	twice.refund(Object{"offline": true})
	twice.dispute("D-1", "lost", 1800).Is(200)
	newUnpaidOrder(t, d, named("dropped")...).drop(ofLine(1, 1)).Is(200)
	newUnpaidOrder(t, d, named("unstocked")...).drop(ofLine(1, 1)).Is(200)
	newUnpaidOrder(t, d, named("part")...).recordPart(100)
	newUnpaidOrder(t, d, named("kept")...).recordPart(100)
	step(d, "kept", "cancel").Is(200)
	newChequeOrder(t, d, named("voided")...).void().Is(200)
	newChequeOrder(t, d, named("unvoided")...)
	newPaidOrderOf(t, d, lines(taxed(100, 1, 19)), Object{"order_no": "taxed"}).refund(Object{"offline": true})
	newUnpaidOrder(t, d, lines(taxed(119, 1, 19)), Object{"order_no": "included", "tax_included": true})
	d.Audit()

	for orderNo, damage := range map[string]string{
		"oversold":  `UPDATE shipments SET items = '[{"line":1,"quantity":2}]'`,
		"lost":      "UPDATE stock_movements SET quantity = -1",
		"twice":     "DELETE FROM cases",
		"dropped":   "UPDATE orders SET amount = 1800, amount_outstanding = 1800",
		"unstocked": "UPDATE stock_movements SET quantity = -1",
		"part":      "UPDATE orders SET amount_outstanding = 1800",
		"kept":      "DELETE FROM cases",
		"voided":    "UPDATE payment_record SET voided_at = NULL",
		"unvoided":  "UPDATE payment_record SET voided_at = created_at",
		"taxed":     "UPDATE refunds SET tax_amount = 20",
		"included":  "UPDATE orders SET tax_included = FALSE",
	} {
		d.Exec(damage+" WHERE order_no = ?", orderNo)
		report, err := audit.Run(t.Context(), d.DB())
		require.NoError(t, err)
		require.Contains(t, strings.Join(report.Findings(), "\n"), `order "`+orderNo+`"`, damage)
	}
}
