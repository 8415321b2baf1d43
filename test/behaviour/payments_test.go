package behaviour

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway"
	"orderd/internal/gateway/custom/customtest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

func TestUnwantedPaymentsAreRefundedOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	paidTwice, cancelled := d.Create(), d.Create()
	d.Pay(paidTwice)
	d.Post("/api/orders/"+cancelled.OrderNo+"/cancel", nil).Is(200)
	for disposition, o := range map[api.Disposition]api.Order{api.DispositionDuplicate: paidTwice, api.DispositionLate: cancelled} {
		before := d.Order(o.OrderNo)
		payNo, callback := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
		oneFresh(t, Race(20, func(int) Reply { return d.Callback(callback) }))
		awaitIdle(d)
		p := payments(d, "pay_no="+payNo)[0]
		require.Equal(t, []any{disposition, o.Amount}, []any{p.Disposition, p.AmountRefunded})
		require.Equal(t, o.Amount, d.Provider.Books().Refunded(payNo))
		require.Equal(t, before, d.Order(o.OrderNo))
	}
	require.Len(t, d.Provider.Books().Refunds, 2)
	require.Len(t, List[api.Event](d.Client, "/api/events?type=payment.unapplied"), 2)
	require.Empty(t, openCases(d))
}

func TestAPaymentThatCannotBeRefundedUnaskedOpensACase(t *testing.T) {
	t.Parallel()
	for actions, env := range map[int]Env{2: {"ORDERD_AUTO_REFUND": "false"}, 1: {"ORDERD_CUSTOM_GATEWAY_URL": ""}} {
		d := Start(t, env)
		o := d.Create()
		d.Pay(o)
		second := d.Pay(o)
		c := openCases(d)[0]
		require.Equal(t, []any{"duplicate", second, actions}, []any{c.Kind, *c.PayNo, len(c.Actions)})
		require.Zero(t, d.Count("refunds"))
		d.Callback(gatewaytest.Must(d.Provider.RefundInDashboard(second, o.Amount))).Is(200)
		require.Empty(t, openCases(d))
	}
}

func TestRacingPaymentsAndCancelsLeaveOneWinner(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for range 10 {
		o := d.Create()
		Race(8, func(i int) Reply {
			if i%4 == 0 {
				return d.Post("/api/orders/"+o.OrderNo+"/cancel", nil)
			}
			_, callback := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
			return d.Callback(callback)
		})
		require.EqualValues(t, 2, d.Order(o.OrderNo).Version)
	}
	awaitIdle(d)
	require.Equal(t, 60, d.Count("payment_record"))
	require.Len(t, d.Provider.Books().Refunds, 60-d.Count("orders WHERE status = 'PAID'"))
}

func TestACallbackBeforeItsOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Callback(paid(d, "P", "A", 10_000, "CNY")).Is(200)
	require.Equal(t, api.DispositionUnknownOrder, payments(d, "")[0].Disposition)
	require.Len(t, openCases(d), 1)
	require.Equal(t, api.OrderStatusPAID, d.Create(Object{"order_no": "A"}).Status)
	require.Empty(t, openCases(d))

	// At the same moment each can miss the other's row.
	replies := Race(100, func(i int) Reply {
		orderNo := "B" + strings.Repeat("x", i/2)
		if i%2 == 0 {
			return d.Post("/api/orders", NewOrder(Object{"order_no": orderNo}))
		}
		return d.Callback(paid(d, orderNo, orderNo, 10_000, "CNY"))
	})
	require.Equal(t, map[int]int{200: 50, 201: 50}, Statuses(replies))
	d.Await("all are paid", func() bool { return d.Count("orders WHERE status = 'PAID'") == 51 })
	require.Empty(t, openCases(d))
}

func TestAnOrderDoesNotGetAnEarlyPaymentThatWasRefunded(t *testing.T) {
	t.Parallel()
	d := Start(t)
	payNo, callback := d.Provider.PayOutside("A", 10_000, "CNY")
	d.Callback(callback).Is(200)
	c := openCases(d)[0]
	resolve(d, c, "retry").Refused(errs.InvalidRequest)
	require.Equal(t, "key:admin", Decode[api.Case](resolve(d, c, "refund").Is(200)).Actor)
	resolve(d, c, "dismiss").Refused(errs.InvalidTransition)
	d.Create(Object{"order_no": "A"})
	awaitIdle(d)
	require.NoError(t, d.App().Shop.SweepWaitingPayments(t.Context()))
	require.Equal(t, api.OrderStatusINIT, d.Order("A").Status)
	require.EqualValues(t, 10_000, d.Provider.Books().Refunded(payNo))
}

func TestAPaymentOfAnotherAmountOrCurrencyIsAMismatch(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Callback(paid(d, "P-1", o.OrderNo, 1, "CNY")).Is(200)
	d.Callback(paid(d, "P-2", o.OrderNo, o.Amount, "JPY")).Is(200)
	require.Len(t, payments(d, "disposition=mismatch"), 2)
	require.Equal(t, o, d.Order(o.OrderNo))
	require.Contains(t, openCases(d)[1].Detail, "0.01 CNY")

	// The same payNo with the right amount does not rewrite the books, but is not swallowed either.
	d.Callback(paid(d, "P-1", o.OrderNo, o.Amount, "CNY")).Is(200)
	require.Equal(t, "contradiction", openCases(d)[0].Kind)
	require.Equal(t, o, d.Order(o.OrderNo))
}

func TestAmountsAndTimesAreExact(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for currency, amount := range map[string]int64{"JPY": 1000, "KWD": 1234, "USD": 820, "EUR": 1e15} {
		o := d.Create(Object{"currency": currency, "items": []Object{{"name": "x", "unit_amount": amount, "quantity": 1}}})
		d.Callback(d.Provider.Callback(Object{"type": "payment.succeeded", "pay_no": currency, "order_no": o.OrderNo,
			"amount": amount, "currency": strings.ToLower(currency), "occurred_at": "2026-12-25T07:59:59.9999995+08:00"})).Is(200)
		o = d.Order(o.OrderNo)
		require.Equal(t, []any{amount, "2026-12-24T23:59:59.999999Z"}, []any{o.AmountPaid, o.PaidAt.Format(time.RFC3339Nano)})
	}
}

func TestBadCallbacksStoreNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	good := paid(d, "P", "A", 100, "CNY")
	tampered := good
	tampered.Body = []byte(strings.Replace(string(good.Body), "100", "999", 1))
	require.Contains(t, d.Callback(tampered).Refused(errs.SignatureInvalid), "does not match")
	require.Contains(t, d.Callback(customtest.Sign(good.Body, customtest.Secret, time.Now().Add(-6*time.Minute))).Refused(errs.SignatureInvalid), "5 minutes")
	d.Callback(customtest.Sign(good.Body, webhookSecret, time.Now())).Refused(errs.SignatureInvalid)
	d.Callback(gatewaytest.Callback{Body: good.Body}).Refused(errs.SignatureInvalid)
	d.Callback(customtest.Sign(make([]byte, 1<<20+1), customtest.Secret, time.Now())).Refused(errs.TooLarge)
	for cause, bad := range map[string]gatewaytest.Callback{
		"amount": paid(d, "P", "A", -1, "CNY"), "currency": paid(d, "P", "A", 1, "XYZ"),
		"pay_no": paid(d, strings.Repeat("P", 256), "A", 1, "CNY"), "order_no": paid(d, "P", "", 1, "CNY"),
	} {
		require.Contains(t, d.Callback(bad).Refused(errs.InvalidRequest), cause)
	}
	d.Callback(d.Provider.Callback(Object{"type": "payout.sent", "amount": "many"})).Is(200)
	d.As("").Post("/api/callbacks/sandbox", good.Body).Refused(errs.NotFound)
	d.Get("/sandbox/pay/x").Is(404)
	require.Zero(t, d.Count("payment_record")+d.Count("events"))
}

func TestTwoTabsShareOneAttempt(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	o := d.Create()
	path := "/api/orders/" + o.OrderNo + "/attempts"
	tabs := Race(2, func(int) Reply { return d.Post(path, Object{"gateway": "custom"}) })
	require.Equal(t, map[int]int{200: 1, 201: 1}, Statuses(tabs))
	require.Len(t, d.Provider.Books().Attempts, 1)

	byPhone := Decode[api.Attempt](d.Post(path, Object{"gateway": "custom", "method": "qr"}).Is(201))
	_, callback, err := d.Provider.Pay(byPhone.AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(200)
	awaitIdle(d)
	require.Equal(t, gateway.RemoteClosed, d.Provider.Books().Attempts[0].State)
	d.Post(path, Object{"gateway": "custom"}).Refused(errs.InvalidTransition)
}

func TestAnAttemptOutlivesAGatewaysBadMoments(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	o := d.Create()
	start := func() Reply { return d.Post("/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": "custom"}) }
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Refusal, 1)
	start().Refused(errs.GatewayRefused)
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.LostAnswer, 1)
	start().Refused(errs.GatewayError)
	listed := List[api.Attempt](d.Client, "/api/attempts?order_no="+o.OrderNo)
	require.Equal(t, api.AttemptStatusFailed, listed[1].Status)
	require.NotNil(t, listed[0].LastError)
	require.Equal(t, listed[0].AttemptNo, Decode[api.Attempt](start().Is(200)).AttemptNo)
	require.Len(t, d.Provider.Books().Attempts, 1)

	d.Provider.Inject(gatewaytest.OpQuery, gatewaytest.Outage, 1)
	d.Post("/api/orders/"+o.OrderNo+"/sync", nil).Refused(errs.GatewayError)
	d.Post("/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": "stripe"}).Refused(errs.InvalidRequest)
	d.Post("/api/orders/"+o.OrderNo+"/attempts", Object{"gateway": "custom", "return_url": "javascript:x"}).Refused(errs.InvalidRequest)
}

func TestCallbackAndPollingReportOnePayment(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for range 5 {
		o := d.Create()
		_, callback, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
		require.NoError(t, err)
		require.Equal(t, map[int]int{200: 10}, Statuses(Race(10, func(i int) Reply {
			if i < 5 {
				return d.Callback(callback)
			}
			return d.Post("/api/orders/"+o.OrderNo+"/sync", nil)
		})))
	}
	awaitIdle(d)
	require.Len(t, payments(d, "disposition=applied"), 5)
	require.Equal(t, 5, d.Count("payment_record"))
	require.Empty(t, d.Provider.Books().Refunds)
}

func TestPollingFindsAPaymentWhoseCallbackWasLost(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Provider.Inject(gatewaytest.OpQuery, gatewaytest.Outage, 2)
	_, _, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
	require.NoError(t, err)
	d.AwaitStatus(o.OrderNo, api.OrderStatusPAID)
}

func TestAFailureNoticeAfterTheSuccessChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	a := d.Attempt(o.OrderNo)
	_, callback, err := d.Provider.Pay(a.AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(200)
	before := d.Order(o.OrderNo)
	for _, attemptNo := range []string{a.AttemptNo, ""} {
		d.Callback(d.Provider.Callback(Object{"type": "payment.failed", "pay_no": "P-0", "order_no": o.OrderNo, "attempt_no": attemptNo})).Is(200)
	}
	require.Equal(t, before, d.Order(o.OrderNo))
	require.Equal(t, api.AttemptStatusPaid, List[api.Attempt](d.Client, "/api/attempts")[0].Status)
}

func TestExpiryAsksTheGatewayFirst(t *testing.T) {
	t.Parallel()
	d := startTwo(t, noPolling)
	settled, abandoned, untouched := d.Create(), d.Create(), d.Create()
	_, _, err := d.Provider.Pay(d.Attempt(settled.OrderNo).AttemptNo)
	require.NoError(t, err)
	d.Attempt(abandoned.OrderNo)
	d.Advance(45 * time.Minute) // well past the grace period, as after downtime

	d.AwaitStatus(settled.OrderNo, api.OrderStatusPAID)
	require.Equal(t, "expired", *d.AwaitStatus(abandoned.OrderNo, api.OrderStatusCANCELLED).CancelReason)
	d.AwaitStatus(untouched.OrderNo, api.OrderStatusCANCELLED)
	require.Equal(t, gateway.RemoteClosed, d.Provider.Books().Attempts[1].State)
	require.Empty(t, d.Provider.Books().Refunds)
}

func TestExpiryGivesUpOnASilentGatewayButKeepsWatching(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Provider.Inject(gatewaytest.OpQuery, gatewaytest.Outage, 1e6)
	d.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, 1e6)
	payNo, _, err := d.Provider.Pay(d.Attempt(o.OrderNo).AttemptNo)
	require.NoError(t, err)
	d.Advance(30 * time.Minute)
	d.Await("it is being closed", func() bool {
		return d.Provider.Calls(gatewaytest.OpClose) > 0 && d.Count("attempts WHERE closing_at IS NOT NULL") > 0
	})
	require.Equal(t, api.OrderStatusINIT, d.Order(o.OrderNo).Status)
	d.Advance(time.Minute)
	d.AwaitStatus(o.OrderNo, api.OrderStatusCANCELLED)

	d.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, 0)
	awaitIdle(d)
	require.Equal(t, api.DispositionLate, payments(d, "")[0].Disposition)
	require.Equal(t, o.Amount, d.Provider.Books().Refunded(payNo))
}

func TestExpiryWaitsLongerForAGatewayThatWasNotAsked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := d.Create()
	d.Attempt(o.OrderNo)
	d.Stop()
	d.AddInstance(Env{"ORDERD_CUSTOM_GATEWAY_SECRET": "", "ORDERD_CUSTOM_GATEWAY_URL": ""})
	d.Advance(30 * time.Minute)
	d.Await("closing has begun", func() bool { return d.Count("attempts WHERE closing_at IS NOT NULL") > 0 })
	d.Advance(time.Minute)
	require.NoError(t, d.App().Shop.ExpireDue(t.Context()))
	require.Equal(t, api.OrderStatusINIT, d.Order(o.OrderNo).Status)
	d.Advance(15 * time.Minute)
	d.AwaitStatus(o.OrderNo, api.OrderStatusCANCELLED)
}
