// Package gateway_test holds every gateway to the same behaviour, through a whole running orderd.
package gateway_test

import (
	"math"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay/alipaytest"
	"orderd/internal/gateway/custom/customtest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

func TestOnePaymentLifeOnEveryGateway(t *testing.T) {
	// Not t.Parallel, which runs only as many as there are cores: each mostly waits for a time-out.
	var lives sync.WaitGroup
	for _, p := range []gt.Provider{customtest.Start(t), stripetest.Start(t), alipaytest.Start(t), wechattest.Start(t)} {
		lives.Go(func() { t.Run(p.Name(), func(t *testing.T) { live(t, p) }) })
	}
	lives.Wait()
}

// shop is an orderd and one gateway's stand-in.
type shop struct {
	*apptest.Deployment
	t   *testing.T
	p   gt.Provider
	day time.Time // The gateway books everything on this day, which is over and can be settled.
}

func openShop(t *testing.T, p gt.Provider, env ...apptest.Env) shop {
	notSoon := time.Now().UTC().Add(12 * time.Hour).Format("15:04")
	env = append(env, p.Env(), apptest.Env{"ORDERD_SETTLE_AT": notSoon, "ORDERD_TIME_ZONE": "UTC"})
	s := shop{Deployment: apptest.Start(t, env...), t: t, p: p, day: gt.Day(p, time.Now().AddDate(0, 0, -5))}
	p.Register(s.callbackURL())
	p.Backdate(time.Since(s.day.Add(12 * time.Hour)))
	return s
}

func live(t *testing.T, p gt.Provider) {
	s := openShop(t, p)

	t.Log("the answer to a create is lost, and then the callback comes eight times at once")
	first := s.order()
	p.Inject(gt.OpCreate, gt.LostAnswer, 1)
	s.attempt(first).Refused(errs.GatewayError)
	payNo, callback := s.pay(s.open(first))
	s.deliver(callback)
	require.Equal(t, api.OrderStatusPAID, s.Order(first).Status)
	require.Len(t, p.Books().Attempts, 1)

	t.Log("a callback is lost, and polling finds the payment")
	second := s.order()
	_, callback = s.pay(s.open(second))
	s.AwaitStatus(second, api.OrderStatusPAID)
	s.deliver(callback)

	t.Log("a refund times out after the gateway took it, and its callback is repeated")
	p.Inject(gt.OpRefund, gt.Stall, 1)
	refundNo := s.refund(first, apptest.Object{"amount": 1000})
	s.Await("the refund has succeeded", func() bool { return s.Order(first).AmountRefunded == 1000 })
	s.deliver(gt.Must(p.EndRefund(refundNo, payment.RefundSucceeded)))

	t.Log("someone refunds in the dashboard, twice, and only the first callback arrives")
	s.deliver(gt.Must(p.RefundInDashboard(payNo, 2000)))
	require.EqualValues(t, 3000, s.Order(first).AmountRefunded)
	gt.Must(p.RefundInDashboard(payNo, 400))

	t.Log("a full refund meets an outage, and an offline one never reaches the gateway")
	p.Inject(gt.OpRefund, gt.Outage, 2)
	s.refund(second, apptest.Object{})
	s.AwaitStatus(second, api.OrderStatusREFUNDED)
	s.refund(first, apptest.Object{"amount": 50, "offline": true})

	t.Log("a cancel closes the attempt, and a payment that beat the close is given back")
	cancelled := s.order()
	attemptNo := s.open(cancelled)
	s.Post("/api/orders/"+cancelled+"/cancel", nil).Is(http.StatusOK)
	s.Await("the attempt is closed", func() bool { a, _ := p.Books().Attempt(attemptNo); return a.State == gateway.RemoteClosed })
	p.Inject(gt.OpQuery, gt.Outage, math.MaxInt)
	p.Inject(gt.OpClose, gt.Outage, math.MaxInt)
	late := s.order()
	latePayNo, callback := s.pay(s.open(late))
	s.Post("/api/orders/"+late+"/cancel", nil).Is(http.StatusOK)
	s.deliver(callback)
	s.Await("the late payment is refunded", func() bool {
		return apptest.List[api.Payment](s.Client, "/api/payments?order_no="+late)[0].AmountRefunded == 10000
	})
	require.EqualValues(t, 10000, p.Books().Refunded(latePayNo))

	t.Log("neither a callback nor polling tells of a payment, and the settlement finds it")
	missed := s.order()
	missedPayNo, _ := s.pay(s.unwatched(missed))
	var foreign int64
	if gateway := s.App().Shop.Gateways[p.Name()]; gateway.Traits().Shared {
		theirs := gt.NewAttempt(p)
		theirs.AttemptNo = "another-systems-1"
		theirs.CallbackURL = s.callbackURL()
		_, callback = s.pay(gt.Open(t, gateway, theirs).AttemptNo)
		s.deliver(callback)
		foreign = 1
	}
	run := apptest.Object{"gateway": p.Name(), "date": s.day.Format(time.DateOnly)}
	p.Inject(gt.OpStatement, gt.Outage, 1)
	s.Post("/api/settlements", run).Refused(errs.GatewayError)
	p.Inject(gt.OpQuery, gt.Outage, 0)
	report := s.settle()
	var healed []string
	for _, d := range report.Differences {
		require.True(t, d.Healed, d.Detail)
		healed = append(healed, d.Type+" "+d.PayNo)
	}
	require.ElementsMatch(t, []string{"payment " + missedPayNo, "refund " + payNo}, healed)
	require.Equal(t, api.OrderStatusPAID, s.Order(missed).Status)
	require.EqualValues(t, 3450, s.Order(first).AmountRefunded)

	t.Log("both books now hold the same")
	report = s.settle()
	require.Equal(t, api.SettlementStatusBalanced, report.Status)
	require.Equal(t, []int64{9, foreign}, []int64{report.Matched, report.Foreign})
	require.Equal(t, []int{4 + int(foreign), 5}, []int{len(p.Books().Payments), len(p.Books().Refunds)})
	require.Len(t, report.Totals, 1)
	total := report.Totals[0]
	require.EqualValues(t, 40000-23400, total.Payments-total.Refunds-total.Foreign)
	sums := map[api.LedgerRowType]int64{}
	for _, row := range apptest.List[api.LedgerRow](s.Client, "/api/ledger?gateway="+p.Name()) {
		sums[row.Type] += row.Amount
		require.Equal(t, row.Status == "offline", row.SettledOn == nil)
		if row.Type == api.LedgerRowTypePayment {
			require.EqualValues(t, 60, *row.Fee)
		}
	}
	require.Equal(t, map[api.LedgerRowType]int64{"payment": 40000, "refund": 23450}, sums)
	require.Empty(t, apptest.List[api.Case](s.Client, "/api/cases"))
}

func (s shop) callbackURL() string { return s.App().URL() + "/api/callbacks/" + s.p.Name() }

func (s shop) order() string { return s.Create(apptest.Object{"currency": s.p.Currency()}).OrderNo }

func (s shop) attempt(orderNo string) apptest.Reply {
	return s.Post("/api/orders/"+orderNo+"/attempts", apptest.Object{"gateway": s.p.Name(), "method": s.p.Method()})
}

func (s shop) open(orderNo string) (attemptNo string) {
	reply := s.attempt(orderNo)
	require.Less(s.t, reply.Status, 300, "%s", reply.Body)
	return apptest.Decode[api.Attempt](reply).AttemptNo
}

func (s shop) pay(attemptNo string) (payNo string, callback gt.Callback) {
	payNo, callback, err := s.p.Pay(attemptNo)
	require.NoError(s.t, err)
	return payNo, callback
}

func (s shop) refund(orderNo string, body apptest.Object) (refundNo string) {
	return apptest.Decode[api.Refund](s.Keyed("/api/orders/"+orderNo+"/refunds", body).Is(http.StatusCreated)).RefundNo
}

// deliver sends a callback eight times at once. Each must be acknowledged in the gateway's own form.
func (s shop) deliver(callback gt.Callback) {
	require.Equal(s.t, s.callbackURL(), callback.URL)
	var copies sync.WaitGroup
	for range 8 {
		copies.Go(func() { assert.NoError(s.t, callback.Deliver(s.t.Context())) })
	}
	copies.Wait()
}
