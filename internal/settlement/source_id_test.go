package settlement_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/platform/errs"
)

// withoutColumns returns a report as saved without some of its columns.
func withoutColumns(report string, names ...string) string {
	lines := gt.Must(csv.NewReader(strings.NewReader(report)).ReadAll())
	for _, name := range names {
		position := slices.Index(lines[0], name)
		for i := range lines {
			lines[i] = slices.Delete(lines[i], position, position+1)
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(lines)
	return out.String()
}

func TestAStripeReportWithoutPaymentIntentsIsMatchedBySource(t *testing.T) {
	provider := stripetest.Start(t)
	d := startShop(t, provider.Env())
	provider.Register(d.App().URL() + "/api/callbacks/stripe")
	midnight := gt.Day(provider, time.Now().AddDate(0, 0, -40))
	provider.Backdate(time.Since(midnight.Add(12 * time.Hour)))
	pay := func() (string, gt.Callback) {
		o := d.Create(apptest.Object{"currency": "USD"})
		reply := d.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": "stripe"}).Is(http.StatusCreated)
		payNo, callback, err := provider.Pay(apptest.Decode[api.Attempt](reply).AttemptNo)
		require.NoError(t, err)
		return payNo, callback
	}
	payNo, callback := pay()
	require.NoError(t, callback.Deliver(t.Context()))
	require.NoError(t, gt.Must(provider.RefundInDashboard(payNo, 500)).Deliver(t.Context()))

	download := func() string {
		var report strings.Builder
		require.NoError(t, gt.Must(stripe.New(provider.Config(), gt.LoopbackClient())).FetchStatement(t.Context(), midnight, &report))
		return report.String()
	}
	settle := func(report string) apptest.Reply {
		body, contentType := form("file", report, "gateway", "stripe", "date", midnight.Format(time.DateOnly))
		return d.Post("/api/settlements", body, "Content-Type", contentType)
	}
	withMetadata := withoutColumns(download(), "payment_intent_id")
	bare := withoutColumns(withMetadata, "refund_id", "payment_metadata[attempt_no]", "refund_metadata[refund_no]")

	provider.Inject(gt.OpStatement, gt.Outage, 1)
	require.EqualValues(t, 2, reportOf(settle(withMetadata)).Matched, "orderd's own records are enough")
	require.Contains(t, settle(bare).Refused(errs.GatewayError), "save the report with that column")

	report := reportOf(settle(bare))
	require.Equal(t, api.SettlementStatusBalanced, report.Status)
	require.EqualValues(t, 2, report.Matched)

	missed, _ := pay()
	report = reportOf(settle(withoutColumns(download(), "payment_intent_id", "payment_metadata[attempt_no]")))
	require.Len(t, report.Differences, 1)
	require.Equal(t, api.DifferenceKindMissingHere, report.Differences[0].Kind)
	require.Equal(t, missed, report.Differences[0].PayNo)
}
