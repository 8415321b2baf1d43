package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app"
	"orderd/internal/app/apptest"
	"orderd/internal/settlement"
	"orderd/internal/settlement/statement"
)

func TestReconcileBesideAServer(t *testing.T) {
	d := apptest.Start(t)
	settings, err := app.ParseSettings(d.Env())
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "statement.csv")
	reconcile := func(rows string) error {
		require.NoError(t, os.WriteFile(path, []byte("type,pay_no,amount,currency,occurred_at\n"+rows), 0o600))
		return reconcileCommand{Gateway: "custom", Date: "2026-03-10", File: &path, JSON: true, Settings: settings}.Run(t.Context())
	}
	require.NoError(t, reconcile(""))
	require.Equal(t, exitStatus(1), reconcile("payment,P-1,25.00,CNY,2026-03-10T09:30:00Z\n"))
	require.ErrorContains(t, reconcile("payment,4.2E+27,25.00,CNY,2026-03-10T09:30:00Z\n"), "line 2")
	require.Len(t, apptest.List[api.Case](d.Client, "/api/cases?status=open"), 1)
	require.Equal(t, exitStatus(1), reconcile("payment,P-2,25.00,CNY,2026-03-11T09:30:00Z\n"), "the next day's file")
	require.Equal(t, "wrong_statement", apptest.List[api.Case](d.Client, "/api/cases?status=open")[0].Kind)
}

func TestTheReportKeepsNumbersFromTheTerminal(t *testing.T) {
	report := settlement.Report{Day: settlement.Day{
		Gateway: "custom", Date: "2026-03-10", Final: true, Matched: 2, Differences: 1, OpenCases: 1,
		Totals: []api.SettlementTotal{{Currency: "KWD", PaymentCount: 2, Payments: 1234, Fees: 7, Net: 1227}},
	}}
	report.Differences.Rows = []settlement.Difference{{
		Kind: settlement.MissingAtGateway, Type: statement.Payment, Date: "2026-03-10", PayNo: "P\x1b[2J", OrderNo: "A-1",
		Here: settlement.Money{Amount: 820, Currency: "USD"},
	}}
	var out strings.Builder
	require.NoError(t, printReport(&out, report))
	require.Equal(t, `custom, 2026-03-10: 1 difference

Matched     2
Open cases  1

Currency  Payments   Refunds    Fees   Net
KWD       1.234 (2)  0.000 (0)  0.007  1.227

Difference          Payment     Refund  Order  Detail
missing_at_gateway  "P\x1b[2J"  -       A-1    orderd has a payment of 8.20 USD that the statement of 2026-03-10 does not list, nor any other so far.
`, out.String())
}
