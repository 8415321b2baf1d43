package settlement_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	gt "orderd/internal/gateway/gatewaytest"
)

func TestAFetchedDayIsSettledAgainForALatePayment(t *testing.T) {
	s := startStripeShop(t)
	s.paid()
	require.EqualValues(t, 1, s.settle(0).Matched)
	_, payNo := s.paid()
	s.deliver(gt.Must(s.stripe.RefundInDashboard(payNo, 500)))
	s.Await("the day is compared again", func() bool {
		report := reportOf(s.Get("/api/settlements/stripe/" + s.date(0)))
		return report.Status == api.SettlementStatusBalanced && report.Matched == 3
	})
	require.Empty(t, apptest.List[api.Case](s.Client, "/api/cases"))
}

func TestALatePaymentThatAnUploadDidNotListIsADifference(t *testing.T) {
	d := startShop(t, apptest.Env{"ORDERD_CUSTOM_GATEWAY_URL": ""})
	date := time.Now().UTC().AddDate(0, 0, -40).Format(time.DateOnly)
	pay := func(payNo, orderNo, clock string) {
		d.Callback(d.Provider.Callback(apptest.Object{
			"type": "payment.succeeded", "pay_no": payNo, "order_no": orderNo, "amount": 10000, "currency": "CNY", "occurred_at": date + clock,
		})).Is(http.StatusOK)
	}
	day := func() api.SettlementReport { return reportOf(d.Get("/api/settlements/custom/" + date)) }
	const noon = "T12:00:00Z"
	pay("early", d.Create().OrderNo, noon)
	statement := header + "payment,early,,,100.00,CNY,0," + date + noon + "\npayment,awaited,,,100.00,CNY,0," + date + noon + "\n"
	reportOf(upload(d, date, statement))

	pay("awaited", d.Create().OrderNo, noon)
	pay("at-midnight", d.Create().OrderNo, "T23:59:00Z")
	paidTwice := d.Create().OrderNo
	pay("late", paidTwice, noon)
	d.Await("the late payment is reported", func() bool { return day().DifferenceCount == 2 })
	pay("duplicate", paidTwice, noon)
	d.Await("all is noticed", func() bool {
		report := day()
		return report.DifferenceCount >= 3 && report.OpenCases == 2 && report.Carried == 1
	})

	var unlisted []string
	for _, difference := range day().Differences[1:] {
		require.Equal(t, api.DifferenceKindMissingAtGateway, difference.Kind)
		unlisted = append(unlisted, difference.PayNo)
	}
	require.Equal(t, []string{"late", "duplicate"}, unlisted)
}
