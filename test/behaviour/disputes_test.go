package behaviour

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// newStockedOrder is a paid order of 100.00 that holds the only two units of a product.
func newStockedOrder(t *testing.T, d *Deployment, sku string) paidOrder {
	d.Stock(sku, 2)
	o := d.Create(Object{"items": []Object{{"sku": sku, "unit_amount": 5000, "quantity": 2}}})
	return paidOrder{d, t, o.OrderNo, d.Pay(o)}
}

// dispute reports that dispute number no is "opened", "won" or "lost".
func (p paidOrder) dispute(no, step string, amount int64) Reply {
	return p.Callback(p.Provider.Callback(Object{"type": "dispute." + step, "pay_no": p.payNo, "dispute_no": no, "amount": amount}))
}

func (p paidOrder) disputed() int64 {
	return payments(p.Deployment, "pay_no="+p.payNo)[0].AmountDisputed
}

func (p paidOrder) status() api.OrderStatus { return p.Order(p.orderNo).Status }

func (p paidOrder) ship() Reply { return p.Post("/api/orders/"+p.orderNo+"/ship", nil) }

func TestAnOrderDoesNotShipWhileRefundsAndDisputesCoverIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.HoldRefunds(true)
	whole := newPaidOrder(t, d)
	whole.dispute("", "opened", 10_000).Is(200)
	require.Contains(t, whole.ship().Refused(errs.InvalidTransition), "disputed")
	whole.dispute("", "won", 10_000).Is(200)
	whole.ship().Is(200)
	require.Empty(t, whole.openCases())

	together := newPaidOrder(t, d)
	together.dispute("a", "opened", 3000).Is(200)
	together.dispute("b", "lost", 3000).Is(200)
	together.refund(Object{"amount": 4000})
	together.ship().Refused(errs.InvalidTransition)
	require.Equal(t, api.OrderStatusPAID, together.status())

	part := newPaidOrder(t, d)
	part.dispute("", "lost", 9999).Is(200)
	part.ship().Is(200)
}

func TestALostDisputeEndsAnUnshippedOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newStockedOrder(t, d, "cup")
	p.dispute("", "opened", 10_000).Is(200)
	require.Equal(t, []any{api.OrderStatusPAID, int64(0)}, []any{p.status(), stockOf(d, "cup")})
	oneFresh(t, Race(10, func(int) Reply { return p.dispute("", "lost", 10_000) }))
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(2), int64(0)}, []any{p.status(), stockOf(d, "cup"), p.refunded()})
	require.Len(t, List[api.Event](d.Client, "/api/events?type=order.refunded"), 1)
	require.Contains(t, p.openCase("dispute").Detail, "lost")
	p.ship().Refused(errs.InvalidTransition)
	p.ask(nil).Refused(errs.RefundExceedsPayment)

	oneFresh(t, Race(10, func(int) Reply { return p.dispute("", "won", 10_000) }))
	p.dispute("", "lost", 10_000).Is(200) // stale
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(2), int64(0)}, []any{p.status(), stockOf(d, "cup"), p.disputed()})
	require.Len(t, p.openCases(), 1)
	resolve(d, p.openCase("dispute_reversed"), "refund").Is(200)
	d.Await("the money is back with the customer", func() bool { return p.refunded() == 10_000 })
	require.EqualValues(t, 2, stockOf(d, "cup"))
}

func TestTheCaseOfALateWinClosesWhenTheOrderIsRefunded(t *testing.T) {
	t.Parallel()
	p := newPaidOrder(t, Start(t))
	p.dispute("", "lost", 10_000).Is(200)
	p.dispute("", "won", 10_000).Is(200)
	p.openCase("dispute_reversed")
	p.refund(Object{"offline": true})
	require.Empty(t, p.openCases())
}

func TestRefundsAndLostDisputesTogetherEndAnOrder(t *testing.T) {
	t.Parallel()
	d := Start(t)
	refundFirst := newStockedOrder(t, d, "cup")
	refundFirst.refund(Object{"amount": 7000, "offline": true, "restock": items("cup", 1)["items"]})
	refundFirst.dispute("", "lost", 3000).Is(200)
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(2), int64(7000)}, []any{refundFirst.status(), stockOf(d, "cup"), refundFirst.refunded()})

	lossFirst := newStockedOrder(t, d, "pot")
	lossFirst.dispute("", "lost", 3000).Is(200)
	d.Provider.HoldRefunds(true)
	refundNo := lossFirst.refund(Object{"restock": items("pot", 2)["items"]})
	require.Equal(t, []any{api.OrderStatusPAID, int64(0)}, []any{lossFirst.status(), stockOf(d, "pot")})
	lossFirst.end(refundNo, payment.RefundSucceeded)
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(2)}, []any{lossFirst.status(), stockOf(d, "pot")})

	undecided := newPaidOrder(t, d)
	undecided.dispute("", "opened", 3000).Is(200)
	undecided.refund(Object{"offline": true})
	require.Equal(t, api.OrderStatusPAID, undecided.status())
}

func TestALostDisputeLeavesOtherGoodsAlone(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_AUTO_REFUND": "false"})
	p := newStockedOrder(t, d, "cup")
	duplicate := paidOrder{d, t, p.orderNo, d.Pay(d.Order(p.orderNo))}
	duplicate.dispute("", "lost", 10_000).Is(200)
	p.ship().Is(200)
	p.dispute("", "lost", 10_000).Is(200)
	require.Equal(t, []any{api.OrderStatusSHIPPED, int64(0)}, []any{p.status(), stockOf(d, "cup")})
}

func TestADisputeMayBeLostBeforeItsPaymentArrives(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	o := d.Create(items("cup", 1))
	payNo, callback := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
	d.Callback(d.Provider.Dispute(payNo, "lost")).Is(200)
	d.Callback(callback).Is(200)
	require.Equal(t, []any{api.OrderStatusREFUNDED, int64(1)}, []any{d.Order(o.OrderNo).Status, stockOf(d, "cup")})
}

func TestShippingRacesALostDispute(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for _, sku := range []string{"a", "b", "c", "d", "e", "f"} {
		p := newStockedOrder(t, d, sku)
		replies := Race(2, func(i int) Reply {
			if i == 0 {
				return p.ship()
			}
			return p.dispute("", "lost", 10_000)
		})
		replies[1].Is(200)
		want := map[int][]any{200: {api.OrderStatusSHIPPED, int64(0)}, 409: {api.OrderStatusREFUNDED, int64(2)}}
		require.Equal(t, want[replies[0].Status], []any{p.status(), stockOf(d, sku)})
	}
}

func TestTheAmountLostReplacesTheAmountClaimed(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	amounts := map[string]int64{"opened": 10_000, "lost": 3000}
	check := func(p paidOrder) {
		require.Equal(t, []any{int64(3000), api.OrderStatusPAID}, []any{p.disputed(), p.status()})
		require.Contains(t, p.openCase("dispute").Detail, "30.00 CNY")
		require.EqualValues(t, 7000, Decode[api.Refund](p.ask(nil).Is(201)).Amount)
	}
	for _, steps := range [][]string{{"opened", "lost"}, {"lost", "opened"}, {"opened", "lost", "opened", "lost"}} {
		p := newPaidOrder(t, d)
		for _, step := range steps {
			p.dispute("", step, amounts[step]).Is(200)
		}
		check(p)
	}
	raced := newPaidOrder(t, d)
	require.Equal(t, map[int]int{200: 8}, Statuses(Race(8, func(i int) Reply {
		step := []string{"opened", "lost"}[i%2]
		return raced.dispute("", step, amounts[step])
	})))
	check(raced)

	p := newPaidOrder(t, d)
	p.dispute("", "opened", 2000).Is(200)
	d.Callback(d.Provider.Callback(Object{"type": "dispute.lost", "pay_no": p.payNo})).Is(200) // without an amount, the claim stands
	p.dispute("", "lost", 10_000).Is(200)
	require.EqualValues(t, 2000, p.disputed())
	require.Contains(t, p.openCase("contradiction").Detail, "100.00 CNY")
	p.dispute("", "won", 10_000).Is(200)
	require.Zero(t, p.disputed())
}

func TestADisputeWonOnADuplicatePaymentLeavesNoMoneyUnseen(t *testing.T) {
	t.Parallel()
	d := Start(t)
	first := newPaidOrder(t, d)
	payNo, callback := d.Provider.PayOutside(first.orderNo, 10_000, "CNY")
	second := paidOrder{d, t, first.orderNo, payNo}
	second.dispute("", "opened", 3000).Is(200)
	d.Callback(callback).Is(200)
	d.Await("the undisputed part has gone back", func() bool { return payments(d, "pay_no="+payNo)[0].AmountRefunded == 7000 })

	second.dispute("", "won", 3000).Is(200)
	open := openCases(d)
	require.Len(t, open, 1)
	require.Equal(t, "duplicate", open[0].Kind)
	require.Contains(t, open[0].Actions, api.CaseActionRefund)
}
