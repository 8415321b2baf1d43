package behaviour

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// paidOrder is an order of 100.00 that has been paid.
type paidOrder struct {
	*Deployment
	t              *testing.T
	orderNo, payNo string
}

func newPaidOrder(t *testing.T, d *Deployment) paidOrder {
	o := d.Create()
	return paidOrder{d, t, o.OrderNo, d.Pay(o)}
}

func (p paidOrder) ask(body any) Reply { return p.Keyed("/api/orders/"+p.orderNo+"/refunds", body) }

func (p paidOrder) refund(body any) string { return Decode[api.Refund](p.ask(body).Is(201)).RefundNo }

// end has the provider finish a refund once it has got it, and delivers the callback twice.
func (p paidOrder) end(refundNo string, status payment.RefundStatus) gatewaytest.Callback {
	p.Await("the provider has the refund", func() bool {
		_, known := p.Provider.Books().Refund(refundNo)
		return known
	})
	callback, err := p.Provider.EndRefund(refundNo, status)
	require.NoError(p.t, err)
	p.Callback(callback).Is(200)
	require.True(p.t, p.Callback(callback).Is(200).Replayed())
	return callback
}

func (p paidOrder) refunded() int64 { return p.Order(p.orderNo).AmountRefunded }

func TestRacingRefundsCannotExceedThePayment(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for range 5 {
		p := newPaidOrder(t, d)
		replies := Race(6, func(int) Reply { return p.ask(Object{"amount": 6000}) })
		require.Equal(t, map[int]int{201: 1, 409: 5}, Statuses(replies))
		p.ask(Object{"amount": 4001}).Refused(errs.RefundExceedsPayment)
		require.EqualValues(t, 4000, Decode[api.Refund](p.ask(nil).Is(201)).Amount)
		d.AwaitStatus(p.orderNo, api.OrderStatusREFUNDED)
		require.EqualValues(t, 10_000, d.Provider.Books().Refunded(p.payNo))
	}
	require.Len(t, d.Provider.Books().Refunds, 10)
}

func TestBadRefundsReserveNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Keyed("/api/orders/"+d.Create().OrderNo+"/refunds", nil).Refused(errs.InvalidTransition)
	p := newPaidOrder(t, d)
	for _, body := range []string{`{"amount": 0}`, `{"amount": -1}`, `{"amount": null}`, `null`, `{"amount": 1.5}`, `{"restock": [{"sku": "x", "quantity": 1}]}`} {
		p.ask(body).Refused(errs.InvalidRequest)
	}
	p.ask(Object{"amount": 10_001}).Refused(errs.RefundExceedsPayment)
	d.Post("/api/orders/"+p.orderNo+"/refunds", nil).Refused(errs.KeyMissing)
	require.Zero(t, d.Count("refunds")+d.Count("payment_record WHERE amount_reserved > 0"))
}

func TestARefundWithoutAnAnswerIsAskedAgainUnderItsNumber(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for i, fault := range []gatewaytest.Fault{gatewaytest.LostAnswer, gatewaytest.Outage} {
		p := newPaidOrder(t, d)
		d.Provider.Inject(gatewaytest.OpRefund, fault, 2)
		refundNo := p.refund(Object{"amount": 6000})
		require.Nil(t, awaitRefund(d, refundNo, api.RefundStatusSucceeded).LastError)
		require.Len(t, d.Provider.Books().Refunds, i+1)
		require.Equal(t, refundNo, d.Provider.Books().Refunds[i].RefundNo)
	}
}

func TestARefundsCallbackBeatsItsAnswer(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p, other := newPaidOrder(t, d), newPaidOrder(t, d)
	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Stall, 1)
	p.end(p.refund(Object{"amount": 6000}), payment.RefundSucceeded)
	require.EqualValues(t, 6000, p.refunded())

	// The call that hangs holds up no other refund.
	awaitRefund(d, other.refund(nil), api.RefundStatusSucceeded)
	awaitIdle(d)
	require.EqualValues(t, 6000, p.refunded())
	require.Len(t, List[api.Event](d.Client, "/api/events?type=refund.succeeded&order_no="+p.orderNo), 1)
}

func TestAFailedRefundIsFreedAndCanBeRetried(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	d.Provider.HoldRefunds(true)
	first := p.refund(Object{"amount": 6000})
	success := p.end(first, payment.RefundSucceeded)
	p.end(first, payment.RefundFailed)
	d.Callback(success).Is(200) // stale
	require.Zero(t, p.refunded())

	d.Provider.HoldRefunds(false)
	c := openCases(d)
	require.Len(t, c, 1)
	d.Post("/api/cases/"+c[0].ID+"/resolve", Object{"action": "retry"}).Is(200)
	d.Await("the retry has succeeded", func() bool { return p.refunded() == 6000 })
	require.NotEqual(t, first, List[api.Refund](d.Client, "/api/refunds")[0].RefundNo)
	require.EqualValues(t, 6000, d.Provider.Books().Refunded(p.payNo))
}

func TestShippingWaitsForAFullRefund(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	d.Provider.HoldRefunds(true)
	refundNo := p.refund(nil)
	d.Post("/api/orders/"+p.orderNo+"/ship", nil).Refused(errs.InvalidTransition)
	p.end(refundNo, payment.RefundFailed)
	d.Post("/api/orders/"+p.orderNo+"/ship", nil).Is(200)

	require.Equal(t, api.RefundStatusSucceeded, Decode[api.Refund](p.ask(Object{"offline": true}).Is(201)).Status)
	o := d.Order(p.orderNo)
	require.Equal(t, []any{api.OrderStatusSHIPPED, o.Amount}, []any{o.Status, o.AmountRefunded})
	require.Zero(t, d.Provider.Books().Refunded(p.payNo))
}

func TestARefundMadeAtTheProviderIsRecordedOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	callback, err := d.Provider.RefundInDashboard(p.payNo, 3000)
	require.NoError(t, err)
	oneFresh(t, Race(20, func(int) Reply { return d.Callback(callback) }))
	require.EqualValues(t, 3000, p.refunded())
	p.ask(Object{"amount": 7001}).Refused(errs.RefundExceedsPayment)
	require.Empty(t, openCases(d))

	p.refund(Object{"offline": true})
	callback, err = d.Provider.RefundInDashboard(p.payNo, 1)
	require.NoError(t, err)
	d.Callback(callback).Is(200)
	require.Equal(t, "refund_overlap", openCases(d)[0].Kind)
}

func TestARefundMayArriveBeforeItsPayment(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Post("/api/orders/"+o.OrderNo+"/cancel", nil).Is(200)
	payNo, late := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
	early, err := d.Provider.RefundInDashboard(payNo, 3000)
	require.NoError(t, err)
	oneFresh(t, Race(5, func(int) Reply { return d.Callback(early) }))
	d.Advance(2 * time.Hour)
	require.NoError(t, d.App().Shop.ReviewEarlyNotices(t.Context()))
	require.Equal(t, "unknown_payment", openCases(d)[0].Kind)

	d.Callback(late).Is(200)
	awaitIdle(d)
	require.Equal(t, o.Amount, payments(d, "")[0].AmountRefunded)
	require.EqualValues(t, 7000, d.Provider.Books().Refunds[1].Amount)
	require.Empty(t, openCases(d))
}

func TestDisputesCountAgainstWhatCanBeRefunded(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for disputed, verdicts := range map[int64][]string{0: {"won", "opened", "won"}, 10_000: {"opened", "lost", "opened"}} {
		p := newPaidOrder(t, d)
		for _, verdict := range verdicts {
			d.Callback(d.Provider.Dispute(p.payNo, verdict)).Is(200)
		}
		require.Equal(t, disputed, payments(d, "pay_no="+p.payNo)[0].AmountDisputed)
		require.Equal(t, disputed == 0, p.ask(nil).Status == 201)
		cases := List[api.Case](d.Client, "/api/cases?order_no="+p.orderNo)
		require.Len(t, cases, 1)
		require.Equal(t, disputed > 0, cases[0].Status == api.CaseStatusOpen)
	}
}

func TestASuccessAfterAFailureIsNeverSwallowed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	refundNo := p.refund(Object{"amount": 3000})
	awaitRefund(d, refundNo, api.RefundStatusFailed)
	d.Callback(d.Provider.Callback(Object{"type": "refund.succeeded", "refund_no": refundNo, "pay_no": p.payNo,
		"amount": 3000, "currency": "CNY", "occurred_at": time.Now().Add(-time.Minute)})).Is(200)
	require.Equal(t, "contradiction", openCases(d)[0].Kind)
}

func TestADelayedRunningTotalLeavesOutLaterRefunds(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newPaidOrder(t, d)
	awaitRefund(d, p.refund(Object{"amount": 2000}), api.RefundStatusSucceeded)
	_, err := d.App().Shop.EnterNotice(t.Context(), payment.Notice{Type: payment.RefundDone, Gateway: "custom", PayNo: p.payNo,
		RefundNo: "dashboard", Amount: 3000, RunningTotal: true, OccurredAt: time.Now().Add(-time.Minute)})
	require.NoError(t, err)
	require.EqualValues(t, 5000, p.refunded())
}

func TestGoodsOfAnUnshippedOrderStayHeldIfItsRefundFails(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	o := d.Create(items("cup", 1))
	p := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	awaitRefund(d, p.refund(Object{"restock": items("cup", 1)["items"]}), api.RefundStatusFailed)
	require.Zero(t, stockOf(d, "cup"))
}
