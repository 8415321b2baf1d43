package behaviour

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func recordPayment(d *Deployment, orderNo string, body Object) Reply {
	return d.Keyed("/api/orders/"+orderNo+"/payments", body)
}

// newDeliveryOrder is an order of 9.00, paid on delivery. It holds the only unit of a product of its name.
func newDeliveryOrder(d *Deployment, name string, fields ...Object) api.Order {
	d.Stock(name, 1)
	return d.Create(append(fields, items(name, 1), Object{"order_no": name, "payment_terms": "on_delivery"})...)
}

func step(d *Deployment, orderNo, action string) Reply {
	return d.Post("/api/orders/"+orderNo+"/"+action, nil)
}

func TestClerksWhoEnterOneTransferMakeOnePayment(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	orders := []api.Order{d.Create(), d.Create(), d.Create()}
	replies := Race(12, func(i int) Reply {
		return recordPayment(d, orders[i%3].OrderNo, Object{"amount": 10_000, "reference": strings.Repeat(" ", i%2) + "BANK-1"})
	})
	require.Equal(t, map[int]int{201: 1, 409: 11}, Statuses(replies))
	require.Equal(t, 1, d.Count("orders WHERE status = 'PAID'"))

	winner := payments(d, "gateway=offline&pay_no=BANK-1")[0].OrderNo
	again := recordPayment(d, d.Create().OrderNo, Object{"amount": 10_000, "reference": "BANK-1"})
	require.Contains(t, again.Refused(errs.InvalidTransition), winner)
	require.Equal(t, errs.LayerPayNo, again.Layer())

	card := d.Pay(d.Order(winner))
	require.Equal(t, api.DispositionDuplicate, payments(d, "pay_no="+card)[0].Disposition)
	d.Await("the card payment has gone back", func() bool { return d.Provider.Books().Refunded(card) == 10_000 })
}

func TestCashRacingACardOrACancelHasOneWinner(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for i := range 9 {
		o := d.Create()
		rival := []func() Reply{
			func() Reply { return step(d, o.OrderNo, "cancel") },
			func() Reply { return recordPayment(d, o.OrderNo, Object{"amount": 10_000}) },
			func() Reply { return d.Callback(paid(d, "card-"+strconv.Itoa(i), o.OrderNo, 10_000, "CNY")) },
		}[i%3]
		cash := Race(2, func(who int) Reply {
			if who == 0 {
				return recordPayment(d, o.OrderNo, Object{"amount": 10_000, "method": "cash"})
			}
			return rival()
		})[0]
		require.Contains(t, []int{201, 409}, cash.Status)
		require.Equal(t, cash.Status == 201, d.Count("payment_record WHERE order_no = ? AND method = 'cash'", o.OrderNo) == 1)
	}
}

func TestAnOfflinePaymentShowsInTheLedgerAndIsRefundedOffline(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	o := d.Create()
	attempt := d.Attempt(o.OrderNo)
	yesterday := time.Now().Add(-24 * time.Hour).UTC().Truncate(time.Second)
	p := Decode[api.Payment](oneFresh(t, Race(8, func(int) Reply {
		return d.Post("/api/orders/"+o.OrderNo+"/payments", Object{"amount": 10_000, "method": "cash", "paid_at": yesterday}, KeyHeader, "till")
	})))
	require.Equal(t, []any{"offline", "cash", yesterday}, []any{p.Gateway, p.Method, *d.Order(o.OrderNo).PaidAt})
	d.Await("its attempt is closed", func() bool {
		return d.Count("attempts WHERE attempt_no = ? AND status = 'closed'", attempt.AttemptNo) == 1
	})

	refund := Decode[api.Refund](d.Keyed("/api/orders/"+o.OrderNo+"/refunds", Object{"amount": 500}).Is(201))
	require.Equal(t, []any{true, api.RefundStatusSucceeded}, []any{refund.Offline, refund.Status})
	ledger := List[api.LedgerRow](d.Client, "/api/ledger?gateway=offline")
	require.Len(t, ledger, 2)
	require.Equal(t, []int64{10_000, 500}, []int64{ledger[0].Amount, ledger[1].Amount})
	settle := d.Post("/api/settlements", Object{"gateway": "offline", "date": yesterday.Format(time.DateOnly)})
	require.Contains(t, settle.Refused(errs.InvalidRequest), "no statement")
}

func TestAWrongOfflinePaymentNamesItsCause(t *testing.T) {
	t.Parallel()
	d := Start(t)
	grant(d, "c-7", 3000).Is(201)
	o := d.Create(Object{"credit_amount": 3000})
	for cause, body := range map[string]Object{
		"70.00":     {"amount": 10_000},
		"amount":    {},
		"future":    {"amount": 7000, "paid_at": time.Now().Add(time.Hour)},
		"paid_at":   {"amount": 7000, "paid_at": "0001-01-01T00:00:00Z"},
		"reference": {"amount": 7000, "reference": strings.Repeat("号", 86)},
		"control":   {"amount": 7000, "reference": "a\nb"},
		"method":    {"amount": 7000, "method": strings.Repeat("x", 65)},
	} {
		require.Contains(t, recordPayment(d, o.OrderNo, body).Refused(errs.InvalidRequest), cause)
	}
	recordPayment(d, "nowhere", Object{"amount": 7000}).Refused(errs.NotFound)
	step(d, o.OrderNo, "cancel").Is(200)
	require.Contains(t, recordPayment(d, o.OrderNo, Object{"amount": 7000}).Refused(errs.InvalidTransition), "CANCELLED")
	require.Zero(t, d.Count("payment_record"))
}

func TestAnOrderOnDeliveryIsPaidBeforeOrAfterItShips(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 1)
	d.Customer("c-7").Keyed("/api/orders", NewOrder(items("cup", 1), Object{"payment_terms": "on_delivery"})).Refused(errs.Forbidden)
	d.Keyed("/api/orders", NewOrder(Object{"payment_terms": "later"})).Refused(errs.InvalidRequest)
	for _, name := range []string{"cash", "card", "early"} {
		require.Equal(t, api.OrderStatusCONFIRMED, newDeliveryOrder(d, name).Status)
	}
	prepaid := d.Create()
	d.Advance(30 * 24 * time.Hour)
	d.AwaitStatus(prepaid.OrderNo, api.OrderStatusCANCELLED)
	require.Contains(t, string(d.Get("/metrics").Body), "orderd_confirmed_orders 3")

	step(d, "cash", "ship").Is(200)
	require.Contains(t, step(d, "cash", "complete").Refused(errs.InvalidTransition), "not paid")
	require.Contains(t, d.Keyed("/api/orders/cash/refunds", nil).Refused(errs.InvalidTransition), "not paid")
	recordPayment(d, "cash", Object{"amount": 900}).Is(201)
	step(d, "card", "ship").Is(200)
	d.Attempt("card")
	d.Pay(d.Order("card"))
	for _, name := range []string{"cash", "card"} {
		o := d.Order(name)
		require.Equal(t, []any{api.OrderStatusSHIPPED, int64(900)}, []any{o.Status, o.AmountPaid})
		require.Equal(t, api.DispositionDuplicate, payments(d, "pay_no="+d.Pay(o))[0].Disposition)
		step(d, name, "cancel").Refused(errs.InvalidTransition)
		step(d, name, "complete").Is(200)
	}

	recordPayment(d, "early", Object{"amount": 900}).Is(201)
	require.Equal(t, api.OrderStatusPAID, d.Order("early").Status)
	d.Keyed("/api/orders/early/refunds", nil).Is(201)
	require.Equal(t, api.OrderStatusREFUNDED, d.Order("early").Status)
	require.EqualValues(t, 1, stockOf(d, "early"))
}

func TestARefusedParcelIsCancelledAndItsGoodsReturnOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	buyer := d.Customer("c-7")
	restock := func(orderNo string) Reply { return d.Post("/api/orders/"+orderNo+"/cancel", Object{"restock": true}) }
	grant(d, "c-7", 100).Is(201)
	for _, name := range []string{"back", "unsent", "withdrawn"} {
		newDeliveryOrder(d, name)
	}
	slow := newDeliveryOrder(d, "slow", Object{"credit_amount": 100})

	buyer.Post("/api/orders/withdrawn/cancel", nil).Is(200)
	restock("unsent").Is(200)
	step(d, "back", "ship").Is(200)
	require.Contains(t, buyer.Post("/api/orders/back/cancel", nil).Refused(errs.InvalidTransition), "only the shop")
	oneFresh(t, Race(8, func(int) Reply { return restock("back") }))

	step(d, "slow", "ship").Is(200)
	step(d, "slow", "cancel").Is(200)
	require.Equal(t, []int64{0, 100}, []int64{stockOf(d, "slow"), balanceOf(d, "c-7")})
	d.Audit()
	buyer.Post("/api/orders/slow/cancel", Object{"restock": true}).Refused(errs.Forbidden)
	oneFresh(t, Race(8, func(int) Reply { return restock("slow") }))
	for _, name := range []string{"back", "unsent", "withdrawn", "slow"} {
		require.EqualValues(t, 1, stockOf(d, name), name)
	}

	step(d, "slow", "ship").Refused(errs.InvalidTransition)
	recordPayment(d, "slow", Object{"amount": 800}).Refused(errs.InvalidTransition)
	require.Equal(t, api.DispositionLate, payments(d, "pay_no="+d.Pay(slow))[0].Disposition)
}

func TestTheGoClientCancelsWithRestock(t *testing.T) {
	t.Parallel()
	d := Start(t)
	newDeliveryOrder(d, "A")
	step(d, "A", "ship").Is(200)
	client, err := api.Connect(api.Config{BaseURL: d.App().URL(), Bearer: AdminKey})
	require.NoError(t, err)
	_, err = api.OK(client.CancelOrderWithResponse(t.Context(), "A", nil, api.Cancellation{Restock: true}))
	require.NoError(t, err)
	require.EqualValues(t, 1, stockOf(d, "A"))
}
