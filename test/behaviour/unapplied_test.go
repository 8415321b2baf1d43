package behaviour

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// newMismatch is an unpaid order for which 50.00 has arrived.
func newMismatch(t *testing.T, d *Deployment) paidOrder {
	o := d.Create()
	payNo, callback := d.Provider.PayOutside(o.OrderNo, 5000, o.Currency)
	d.Callback(callback).Is(200)
	return paidOrder{d, t, o.OrderNo, payNo}
}

func paymentRefunds(payNo string) string {
	return "/api/payments/custom/" + url.PathEscape(payNo) + "/refunds"
}

func TestAPaymentCanBeRefundedAfterItsCaseWasDismissed(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newMismatch(t, d)
	path := paymentRefunds(p.payNo)
	resolve(d, p.openCase("mismatch"), "dismiss").Is(200)
	part := Object{"amount": 2000, "reason": "Wrong amount"}
	first := Decode[api.Refund](oneFresh(t, Race(10, func(int) Reply { return d.Post(path, part, KeyHeader, "k") })).Is(201))
	require.Equal(t, []any{int64(2000), "Wrong amount", p.payNo}, []any{first.Amount, first.Reason, first.PayNo})
	d.Post(path, nil, KeyHeader, "k").Refused(errs.KeyReused)

	require.Equal(t, map[int]int{201: 1, 409: 5}, Statuses(Race(6, func(int) Reply { return d.Keyed(path, nil) })))
	awaitIdle(d)
	require.EqualValues(t, 5000, d.Provider.Books().Refunded(p.payNo))
	require.EqualValues(t, 5000, payments(d, "")[0].AmountRefunded)
	require.Equal(t, []any{api.OrderStatusINIT, int64(0)}, []any{p.status(), p.refunded()})
}

func TestAPaymentsCaseClosesWhenNothingIsLeft(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_KEY_RETENTION": "200ms"})
	p := newMismatch(t, d)
	offline := func() api.Refund {
		return Decode[api.Refund](d.Post(paymentRefunds(p.payNo), Object{"amount": 1000, "offline": true}, KeyHeader, "k").Is(201))
	}
	first := offline()
	require.Equal(t, api.RefundStatusSucceeded, first.Status)
	d.Await("the key is purged", func() bool { return d.Count("idempotent_record") == 0 })
	require.Equal(t, first.RefundNo, offline().RefundNo)
	p.openCase("mismatch")

	d.Provider.HoldRefunds(true)
	rest := Decode[api.Refund](d.Keyed(paymentRefunds(p.payNo), nil).Is(201))
	require.EqualValues(t, 4000, rest.Amount)
	require.Empty(t, p.openCases())
	p.end(rest.RefundNo, payment.RefundFailed)
	p.openCase("refund_failed")
}

func TestBadRefundsOfAPaymentReserveNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	path := paymentRefunds(newMismatch(t, d).payNo)
	for _, body := range []string{`{"amount": 0}`, `{"amount": -1}`, `{"amount": null}`, `{"restock": []}`} {
		d.Keyed(path, body).Refused(errs.InvalidRequest)
	}
	d.Keyed(path, Object{"amount": 5001}).Refused(errs.RefundExceedsPayment)
	d.Post(path, nil).Refused(errs.KeyMissing)
	keyOf(t, d, auth.Write).Keyed(path, nil).Refused(errs.Forbidden)
	d.Keyed(paymentRefunds("none"), nil).Refused(errs.NotFound)
	d.Keyed(paymentRefunds(newPaidOrder(t, d).payNo), nil).Refused(errs.InvalidTransition)
	require.Empty(t, List[api.Refund](d.Client, "/api/refunds"))
}

func TestAnyPayNoCanBeNamedInAPath(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for _, payNo := range []string{"a/b c", "a+b=?#", "50%", "a%2Fb", "a/b", "付款"} {
		d.Callback(paid(d, payNo, "nowhere", 100, "CNY")).Is(200)
		require.Equal(t, payNo, Decode[api.Refund](d.Keyed(paymentRefunds(payNo), Object{"offline": true}).Is(201)).PayNo)
	}
	require.Empty(t, openCases(d))
}

func TestAContradictedPaymentPaysNoAttempt(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	one, other := d.Create(), d.Create()
	report := func(payNo string, a api.Attempt) {
		d.Callback(d.Provider.Callback(Object{
			"type": "payment.succeeded", "pay_no": payNo, "attempt_no": a.AttemptNo, "amount": 10_000, "currency": "CNY",
		})).Is(200)
	}
	statusOf := func(a api.Attempt) api.AttemptStatus {
		return List[api.Attempt](d.Client, "/api/attempts?attempt_no="+a.AttemptNo)[0].Status
	}
	first, second := d.Attempt(one.OrderNo), d.Attempt(other.OrderNo)
	byPhone := Decode[api.Attempt](d.Post("/api/orders/"+one.OrderNo+"/attempts", Object{"gateway": "custom", "method": "qr"}).Is(201))
	report("X", first)
	report("X", second)
	report("X", byPhone)
	require.Len(t, paidOrder{d, t, one.OrderNo, "X"}.casesOf("contradiction"), 2)
	require.Equal(t, api.AttemptStatusPending, statusOf(second))
	require.NotEqual(t, api.AttemptStatusPaid, statusOf(byPhone))

	// A repeat that only adds the attempt contradicts nothing.
	d.Callback(paid(d, "Y", other.OrderNo, 10_000, "CNY")).Is(200)
	report("Y", second)
	require.Equal(t, api.AttemptStatusPaid, statusOf(second))
	require.Len(t, openCases(d), 2)
}

func TestAPaymentWhoseAttemptWasLostInARestoreGetsACase(t *testing.T) {
	t.Parallel()
	wechat := wechattest.Start(t)
	notSoon := Env{"ORDERD_SETTLE_AT": time.Now().UTC().Add(12 * time.Hour).Format("15:04"), "ORDERD_TIME_ZONE": "UTC"}
	d := Start(t, wechat.Env(), noPolling, notSoon)
	day := gatewaytest.Day(wechat, time.Now().AddDate(0, 0, -5))
	wechat.Backdate(time.Since(day.Add(12 * time.Hour)))
	start := func() string {
		reply := d.Post("/api/orders/"+d.Create().OrderNo+"/attempts", Object{"gateway": "wechat", "method": wechat.Method()})
		return Decode[api.Attempt](reply.Is(201)).AttemptNo
	}
	pay := func(attemptNo string) (string, gatewaytest.Callback) {
		payNo, callback, err := wechat.Pay(attemptNo)
		require.NoError(t, err)
		return payNo, callback
	}
	openThere := func(attemptNo string) string {
		callbackURL := d.App().URL() + "/api/callbacks/wechat"
		require.NoError(t, wechat.BookAttempt(gatewaytest.Attempt{
			AttemptNo: attemptNo, Amount: 100, Currency: "CNY", CallbackURL: callbackURL, Terms: wechattest.AppID,
		}))
		return attemptNo
	}
	called, listed := start(), start()
	d.Exec("DELETE FROM jobs WHERE queue = 'attempts'")
	d.Exec("DELETE FROM attempts")

	anotherShops := called[:30] + "UU" // no database has this mark
	for _, attemptNo := range []string{anotherShops, "another-systems-1"} {
		_, callback := pay(openThere(attemptNo))
		require.NoError(t, callback.Deliver(t.Context()))
	}
	require.Empty(t, payments(d, ""))

	byFirstRelease := openThere(called[:30])
	for i, attemptNo := range []string{byFirstRelease, called} {
		_, callback := pay(attemptNo)
		require.NoError(t, callback.Deliver(t.Context()))
		require.NoError(t, callback.Deliver(t.Context()))
		require.Len(t, openCases(d), i+1)
		require.Contains(t, openCases(d)[0].Detail, attemptNo)
	}
	require.Empty(t, wechat.Books().Refunds)
	toRefund := openCases(d)[0]

	payNo, _ := pay(listed) // its callback was acknowledged before the restore
	run := Object{"gateway": "wechat", "date": day.Format(time.DateOnly)}
	require.EqualValues(t, 2, Decode[api.SettlementReport](d.Post("/api/settlements", run).Is(200)).Foreign)
	require.Equal(t, payNo, *openCases(d)[0].PayNo)

	resolve(d, toRefund, "refund").Is(200)
	d.Await("the gateway has the refund", func() bool { return len(wechat.Books().Refunds) == 1 })
}

func TestNoticesThatMustWaitHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	d := Start(t, noPolling)
	d.Provider.HoldRefunds(true)
	const waiting = 260
	for batch := range waiting / 20 {
		require.Equal(t, map[int]int{201: 20}, Statuses(Race(20, func(i int) Reply {
			payNo, callback := d.Provider.PayOutside(fmt.Sprint("nowhere-", batch, "-", i), 100, "CNY")
			d.Callback(callback)
			return d.Keyed(paymentRefunds(payNo), Object{"amount": 10})
		})))
	}
	last := paidOrder{d, t, "nowhere", "Z-last"}
	d.Callback(paid(d, last.payNo, "nowhere", 100, "CNY")).Is(200)

	// These rows are as a notice leaves them when it races its payment. A running total of refunds
	// cannot be entered while a refund is pending.
	const keep = "INSERT INTO early_notices (notice_id, gateway, pay_no, order_no, notice, created_at) SELECT pay_no, gateway, pay_no, '', ?, created_at "
	d.Exec(keep+"FROM refunds", `{"type": "refund.succeeded", "refund_no": "D", "amount": 50, "running_total": true, "occurred_at": "2026-01-01T00:00:00Z"}`)
	d.Exec(keep+"FROM payment_record WHERE pay_no = 'Z-last'", `{"type": "dispute.opened", "amount": 70, "occurred_at": "2026-01-01T00:00:00Z"}`)
	d.Await("the dispute is entered", func() bool { return last.disputed() == 70 })
	require.Equal(t, waiting, d.Count("early_notices"))
}
