package behaviour

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

// These tests take from MySQL what a distributed engine does not promise.

func startWithReversedIDs(t *testing.T, env ...Env) *Deployment {
	needMySQL(t)
	d := Start(t, env...)
	testenv.ReverseIDs(t, d.DB().Read(t.Context()))
	return d
}

func (p paidOrder) checkoutPage() string {
	path := strings.TrimPrefix(p.Order(p.orderNo).CheckoutURL, p.App().URL())
	return string(p.As("").Get(path).Is(200).Body)
}

func TestOnlyALaterRefundStopsARetryWhateverItsID(t *testing.T) {
	t.Parallel()
	d := startWithReversedIDs(t)
	byHand := Object{"amount": 3000, "offline": true}

	later := newPaidOrder(t, d)
	failure := later.failRefund()
	require.Contains(t, later.checkoutPage(), "refund failed")
	refundNo := later.refund(byHand)
	require.Contains(t, resolve(d, failure, "retry").Refused(errs.InvalidTransition), refundNo)
	require.NotContains(t, later.checkoutPage(), "refund failed")

	earlier := newPaidOrder(t, d)
	earlier.refund(byHand)
	resolve(d, earlier.failRefund(), "retry").Is(200)
}

func TestTheLatestRefundOfALineIsKnownWhateverItsID(t *testing.T) {
	t.Parallel()
	d := startWithReversedIDs(t)
	d.Provider.HoldRefunds(true)
	grant(d, "mixed", 2400).Is(201)
	o := d.Create(priced(1000, 3), Object{"customer_id": "mixed", "credit_amount": 2400})
	p := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	p.refund(Object{"items": ofLine(1, 1)["items"], "to_credit": true})
	refundNo := p.refund(ofLine(1, 1))
	p.end(refundNo, payment.RefundSucceeded)
	p.end(refundNo, payment.RefundFailed)
	require.Contains(t, p.ask(ofLine(1, 1)).Refused(errs.InvalidRequest), "4.00 CNY of store credit")
}

func TestTheLatestShipmentIsKnownWhateverItsID(t *testing.T) {
	t.Parallel()
	d := startWithReversedIDs(t)
	p := newPaidOrder(t, d)
	first, last := p.parcel(ofLine(1, 1)), p.parcel(nil)
	p.correct(last.ID, Object{"tracking_no": "last"}).Is(200)
	p.correct(first.ID, Object{"tracking_no": "first"}).Is(200)
	require.Equal(t, "last", d.Order(p.orderNo).TrackingNo)
	require.Equal(t, last.ID, p.parcels()[0].ID)
}

func TestTheFirstOfTwoEarlyPaymentsPaysWhateverItsID(t *testing.T) {
	t.Parallel()
	d := startWithReversedIDs(t, Env{"ORDERD_AUTO_REFUND": "false"})
	d.Callback(paid(d, "first", "A-1", 10_000, "CNY")).Is(200)
	d.Callback(paid(d, "second", "A-1", 10_000, "CNY")).Is(200)
	d.Create(Object{"order_no": "A-1"})
	d.AwaitStatus("A-1", api.OrderStatusPAID)
	require.EqualValues(t, "applied", payments(d, "pay_no=first")[0].Disposition)
}

func TestFollowersOfTheFeedMissNothingWhateverTheIDs(t *testing.T) {
	t.Parallel()
	const orders = 30
	hooks := startReceiver(t, 200)
	d := startWithReversedIDs(t, Env{"ORDERD_WEBHOOK_URLS": hooks.URL, "ORDERD_WEBHOOK_SECRET": webhookSecret, "ORDERD_KEY_RETENTION": "300ms"})
	d.AddInstance()
	for round := range 3 {
		created := Race(orders/3, func(i int) Reply {
			return d.Keyed("/api/orders", NewOrder(Object{"order_no": fmt.Sprint("tea-", round, "-", i)}))
		})
		require.Equal(t, map[int]int{201: orders / 3}, Statuses(created))
		require.Len(t, List[api.Event](d.Client, "/api/events"), (round+1)*orders/3)
	}
	d.Await("every event is delivered", func() bool { return len(hooks.accepted()) == orders })
	d.Await("every order is found", func() bool { return len(List[api.Order](d.Client, "/api/orders?q=tea")) == orders })
	d.Await("every order is tallied", func() bool {
		return d.Count("(SELECT SUM(number) AS total FROM tallies WHERE series = 'created CNY') t WHERE total = ?", orders) == 1
	})
	d.Await("every key is purged", func() bool { return d.Count("idempotent_record") == 0 })
}

func TestNoLimitRestsOnACheckConstraint(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := startTwo(t)
	testenv.DropChecks(t, d.DB().Read(t.Context()))
	d.Stock("cup", 3)
	d.Stock("pot", 3)
	d.Do("PUT", "/api/sales/s", saleOf("pot", 3)).Is(200)
	grant(d, "c-7", 300).Is(201)
	p := newPaidOrder(t, d)

	for limit, take := range map[string]func(int) Reply{
		"stock":   func(int) Reply { return d.Keyed("/api/orders", NewOrder(items("cup", 1))) },
		"sale":    func(i int) Reply { return buy(d, i) },
		"credit":  func(int) Reply { return d.Keyed("/api/orders", NewOrder(Object{"credit_amount": 100})) },
		"refunds": func(int) Reply { return p.ask(Object{"amount": 3000}) },
	} {
		require.Equal(t, map[int]int{201: 3, 409: 9}, Statuses(Race(12, take)), limit)
	}
}
