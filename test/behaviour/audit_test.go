package behaviour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/audit"
)

func TestTheAuditReportsDamageToEachInvariant(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true
	d.Stock("cup", 20)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 2)).Is(200)
	buy(d, "first").Is(201)
	buy(d, "second").Is(201)
	for _, name := range []string{"A", "B", "C", "D", "E", "F"} {
		d.Create(Object{"order_no": name})
		d.Callback(paid(d, "pay-"+name, name, 10_000, "CNY")).Is(200)
	}
	d.Keyed("/api/orders/F/refunds", Object{"offline": true}).Is(201)
	note := Decode[api.Note](d.Keyed("/api/orders/A/notes", Object{"text": "x"}))
	d.Callback(paid(d, "stray", "nowhere", 1, "CNY")).Is(200)
	attempt := Decode[api.Attempt](d.Keyed("/api/orders/"+d.Create().OrderNo+"/attempts", Object{"gateway": "custom"}).Is(201))
	d.Audit()

	for _, damage := range []struct {
		invariant           int
		statement, offender string
	}{
		{1, "DELETE FROM order_notes", note.ID},
		{1, "DELETE FROM attempts", attempt.AttemptNo},
		{2, "UPDATE orders SET tax_amount = 1 WHERE order_no = 'A'", `"A"`},
		{3, "UPDATE orders SET version = 3 WHERE order_no = 'A'", `"A"`},
		{3, "UPDATE events SET type = 'order.shipped' WHERE order_no = 'B' AND order_version = 2", `"B" has order.shipped`},
		{3, "DELETE FROM events WHERE order_no = 'C' AND order_version = 1", `"C"`},
		{4, "DELETE FROM payment_record WHERE pay_no = 'pay-D'", `"D"`},
		{4, "UPDATE payment_record SET currency = 'USD' WHERE pay_no = 'pay-E'", `"pay-E"`},
		{5, "DELETE FROM cases", `"stray"`},
		{6, "UPDATE refunds SET amount = 10001", `"pay-F" is refunded beyond`},
		{6, "UPDATE payment_record SET amount_disputed = 1 WHERE pay_no = 'pay-A'", `"pay-A" has an amount_disputed`},
		{7, "UPDATE products SET stock = 99", `"cup"`},
		{7, "UPDATE sales SET sold = 1, quantity = 1", `sale "s"`},
		{7, "UPDATE orders SET customer_id = 'first' WHERE sale_id = 's'", `"first"`},
	} {
		findings := func() (text string) {
			report, err := audit.Run(t.Context(), d.DB())
			require.NoError(t, err)
			for _, finding := range report[damage.invariant-1].Findings {
				text += finding + "\n"
			}
			return text
		}
		require.NotContains(t, findings(), damage.offender)
		d.Exec(damage.statement)
		require.Contains(t, findings(), damage.offender, damage.statement)
	}
}

func TestTheAuditReportsDamageToCredit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Damaged = true
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		newMixedOrder(t, d, name).refund(Object{"to_credit": true})
	}
	sent := Decode[api.CreditTransfer](transfer(d, "E", "F", 1).Is(201))
	d.Audit()

	for statement, finding := range map[string]string{
		"UPDATE credit_accounts SET balance = 1 WHERE customer_id = 'A'":                   `the credit of customer "A"`,
		"UPDATE credit_movements SET kind = 'returned' WHERE order_no = 'B'":               `order "B" did not take its credit once`,
		"UPDATE refunds SET credit_amount = 1 WHERE order_no = 'C'":                        `order "C" has refunds to credit`,
		"UPDATE payment_record SET amount_reserved = 1 WHERE order_no = 'D'":               `order "D" gives back more`,
		"UPDATE orders SET amount_refunded = 1 WHERE order_no = 'E'":                       `order "E" shows the wrong amount_refunded`,
		"UPDATE credit_movements SET amount = 2, currency = 'USD' WHERE customer_id = 'F'": sent.ID,
	} {
		d.Exec(statement)
		report, err := audit.Run(t.Context(), d.DB())
		require.NoError(t, err)
		require.Contains(t, strings.Join(report.Findings(), "\n"), finding)
	}
}
