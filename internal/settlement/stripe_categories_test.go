package settlement_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/payment"
)

// stripeShop is an orderd and a Stripe account. Its days are counted from one that is long over.
type stripeShop struct {
	*apptest.Deployment
	t      *testing.T
	stripe *stripetest.Server
	first  time.Time
}

func startStripeShop(t *testing.T) stripeShop {
	provider := stripetest.Start(t)
	// No attempt is polled, so a webhook that is not delivered is lost.
	d := startShop(t, provider.Env(), apptest.Env{"ORDERD_RETRY_BASE": "1m"})
	provider.Register(d.App().URL() + "/api/callbacks/stripe")
	s := stripeShop{Deployment: d, t: t, stripe: provider, first: gt.Day(provider, time.Now().AddDate(0, 0, -40))}
	s.goTo(12 * time.Hour)
	return s
}

// goTo has Stripe book what follows at that time after the first midnight.
func (s stripeShop) goTo(after time.Duration) { s.stripe.Backdate(time.Since(s.first.Add(after))) }

func (s stripeShop) date(day int) string { return s.first.AddDate(0, 0, day).Format(time.DateOnly) }

func (s stripeShop) deliver(callback gt.Callback) {
	require.NoError(s.t, callback.Deliver(s.t.Context()))
}

func (s stripeShop) open(fields ...apptest.Object) api.Attempt {
	o := s.Create(append(fields, apptest.Object{"currency": "USD"})...)
	return apptest.Decode[api.Attempt](s.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": "stripe"}).Is(http.StatusCreated))
}

// paid makes an order of 100.00 USD, and pays it.
func (s stripeShop) paid() (orderNo, payNo string) {
	attempt := s.open()
	payNo, callback, err := s.stripe.Pay(attempt.AttemptNo)
	require.NoError(s.t, err)
	s.deliver(callback)
	return attempt.OrderNo, payNo
}

func (s stripeShop) settle(day int) api.SettlementReport {
	return reportOf(s.Post("/api/settlements", apptest.Object{"gateway": "stripe", "date": s.date(day)}))
}

func (s stripeShop) download(day int) string {
	var report strings.Builder
	client := gt.Must(stripe.New(s.stripe.Config(), gt.LoopbackClient()))
	require.NoError(s.t, client.FetchStatement(s.t.Context(), s.first.AddDate(0, 0, day), &report))
	return report.String()
}

func (s stripeShop) upload(day int, report string) apptest.Reply {
	body, contentType := form("file", report, "gateway", "stripe", "date", s.date(day))
	return s.Post("/api/settlements", body, "Content-Type", contentType)
}

func (s stripeShop) openCases() (kinds []string) {
	for _, c := range apptest.List[api.Case](s.Client, "/api/cases?status=open") {
		kinds = append(kinds, c.Kind)
	}
	return kinds
}

// differences words each as its type, and whether it was healed.
func differences(report api.SettlementReport) (words []string) {
	for _, d := range report.Differences {
		if d.Healed {
			d.Type += " healed"
		}
		words = append(words, d.Type)
	}
	return words
}

func TestAFailedRefundWhoseWebhookWasLostIsRecorded(t *testing.T) {
	s := startStripeShop(t)
	orderNo, _ := s.paid()
	refund := apptest.Decode[api.Refund](s.Keyed("/api/orders/"+orderNo+"/refunds", nil).Is(http.StatusCreated))
	s.AwaitStatus(orderNo, api.OrderStatusREFUNDED)
	s.goTo(60 * time.Hour)
	gt.Must(s.stripe.EndRefund(refund.RefundNo, payment.RefundFailed))
	require.Equal(t, api.SettlementStatusBalanced, s.settle(0).Status)

	require.Equal(t, []string{"refund_failure"}, differences(reportOf(s.upload(2, s.download(2)))))
	require.EqualValues(t, 10000, s.Order(orderNo).AmountRefunded, "a file records nothing")
	s.stripe.Inject(gt.OpRefundQuery, gt.Outage, math.MaxInt)
	require.Equal(t, []string{"refund_failure"}, differences(s.settle(2)))
	require.Equal(t, []string{"missing_here"}, s.openCases())

	s.stripe.Inject(gt.OpRefundQuery, gt.Outage, 0)
	report := s.settle(2)
	require.Equal(t, []string{"refund_failure healed"}, differences(report))
	require.EqualValues(t, -10000, report.Totals[0].Refunds)
	require.Zero(t, s.Order(orderNo).AmountRefunded)
	require.Equal(t, []string{"refund_failed"}, s.openCases())
	for _, day := range []int{0, 2} {
		require.Equal(t, api.SettlementStatusBalanced, s.settle(day).Status)
	}
}

func TestADisputeWhoseWebhooksWereLostIsRecorded(t *testing.T) {
	s := startStripeShop(t)
	disputed := func(orderNo string) int64 {
		return apptest.List[api.Payment](s.Client, "/api/payments?order_no="+orderNo)[0].AmountDisputed
	}
	wonOrder, won := s.paid()
	lostOrder, lost := s.paid()
	_, known := s.paid()
	_, inquiry := s.paid()
	s.goTo(36 * time.Hour)
	s.stripe.Dispute(won, "needs_response")
	s.stripe.Dispute(lost, "lost")
	s.deliver(s.stripe.Dispute(known, "needs_response"))
	s.stripe.Dispute(inquiry, "warning_needs_response")

	require.Equal(t, []string{"dispute healed", "dispute healed"}, differences(s.settle(1)))
	require.Equal(t, []int64{10000, 10000}, []int64{disputed(wonOrder), disputed(lostOrder)})
	require.Equal(t, []string{"dispute", "dispute", "dispute"}, s.openCases())
	require.Equal(t, 1, s.Count("disputes WHERE status = 'lost' AND opened_at < ?", s.first.AddDate(0, 0, 2)))
	s.Keyed("/api/orders/"+lostOrder+"/shipments", apptest.Object{}).Is(http.StatusConflict)
	require.Equal(t, api.SettlementStatusBalanced, s.settle(1).Status)

	s.goTo(60 * time.Hour)
	s.stripe.Dispute(won, "won")
	require.Equal(t, []string{"dispute_reversal healed"}, differences(s.settle(2)))
	require.Zero(t, disputed(wonOrder))
}

func TestTheCaseOfAnUploadedDisputeClosesWhenItsWebhookComes(t *testing.T) {
	s := startStripeShop(t)
	_, payNo := s.paid()
	webhook := s.stripe.Dispute(payNo, "needs_response")
	require.Equal(t, []string{"dispute"}, differences(reportOf(s.upload(0, s.download(0)))))
	require.Equal(t, []string{"missing_here"}, s.openCases())
	s.deliver(webhook)
	s.Await("the case closes", func() bool { return len(s.openCases()) == 1 })
	require.Equal(t, []string{"dispute"}, s.openCases())
}

func TestAFailedDebitAndItsChargeCancelOutInEitherOrder(t *testing.T) {
	s := startStripeShop(t)
	bounce := func(begun, failed int) {
		s.goTo(time.Duration(begun*24+12) * time.Hour)
		attemptNo := s.open().AttemptNo
		s.deliver(s.stripe.Delay(attemptNo))
		s.goTo(time.Duration(failed*24+13) * time.Hour)
		s.deliver(gt.Must(s.stripe.Bounce(attemptNo)))
	}
	bounce(0, 2)
	require.Equal(t, []string{"payment"}, differences(s.settle(0)))
	report := s.settle(2)
	require.Equal(t, []any{api.SettlementStatusBalanced, int64(-10000), int64(0)}, []any{report.Status, report.Totals[0].Payments, report.Foreign})
	require.Empty(t, s.openCases())
	require.Empty(t, differences(reportOf(s.upload(0, s.download(0)))))

	bounce(4, 6)
	require.Empty(t, differences(s.settle(6)))
	require.Empty(t, differences(s.settle(4)))
	require.Empty(t, s.openCases())
}

func TestOtherCategoriesGetACaseOnlyIfTheyMoveAnOrdersMoney(t *testing.T) {
	s := startStripeShop(t)
	_, payNo := s.paid()
	report := s.download(0)
	with := func(category, payNo string) []string {
		row := "txn_x," + s.date(0) + " 15:00:00,usd,-100.00,0.00,-100.00," + category + ",src_x,,," + payNo + ",,,\n"
		return differences(reportOf(s.upload(0, report+row)))
	}
	for _, category := range []string{"fee", "tax", "payout", "transfer", "platform_earning", "risk_reserved_funds"} {
		require.Empty(t, with(category, payNo), category)
	}
	for category, want := range map[string]string{
		"charge_failure": "payment_failure", "other_adjustment": "adjustment", "not_invented_yet": "adjustment",
		"dispute": "dispute", "dispute_reversal": "dispute_reversal", "refund_failure": "refund_failure",
	} {
		require.Equal(t, []string{want}, with(category, payNo), category)
		require.Equal(t, []string{"missing_here"}, s.openCases(), category)
		require.Empty(t, with(category, "pi_of_another_system"), category)
		require.Empty(t, with(category, ""), category)
	}
}

func TestAPartialCaptureIsOnePaymentInAnyReport(t *testing.T) {
	s := startStripeShop(t)
	attempt := s.open(apptest.Object{"payment_terms": "authorize"})
	s.deliver(gt.Must(s.stripe.Authorize(attempt.AttemptNo, 50*24*time.Hour)))
	s.deliver(gt.Must(s.stripe.CaptureInDashboard(attempt.AttemptNo, 6000)))
	s.stripe.ReleaseAsRefund(attempt.AttemptNo)
	whole := s.download(0)
	require.Contains(t, whole, ",-40.00,partial_capture_reversal,")
	for _, report := range []string{whole, withoutColumns(whole, "customer_facing_amount"), withDefaultColumns(whole)} {
		got := reportOf(s.upload(0, report))
		require.Equal(t, []any{api.SettlementStatusBalanced, int64(6000)}, []any{got.Status, got.Totals[0].Payments}, report)
	}
}
