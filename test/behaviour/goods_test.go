package behaviour

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// restocking is an offline refund of an amount that puts one unit of a product back in stock.
func restocking(sku string, amount int64) Object {
	return Object{"amount": amount, "offline": true, "restock": []Object{{"sku": sku, "quantity": 1}}}
}

// oneUnit names a unit of a line, with one more field.
func oneUnit(line int64, field string, value bool) Object {
	return Object{"items": []Object{{"line": line, "quantity": 1, field: value}}}
}

func TestAUnitThatWasRestockedBySKUShipsOnlyWithItsNextOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	first := newStockedOrder(t, d, "cup")
	first.refund(restocking("cup", 5000))
	second := newPaidOrderOf(t, d, items("cup", 1))
	first.send(ofLine(1, 2)).Refused(errs.ExceedsOrder)
	first.ship().Is(200)
	second.ship().Is(200)
	first.shows(api.OrderStatusSHIPPED, 1, 0, 0)
	second.shows(api.OrderStatusSHIPPED, 1, 0, 0)
}

func TestASalesUnitAndBuyerAreFreeAfterARestockAndAFullRefund(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 1)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	o := Decode[api.Order](buy(d, "first").Is(201))
	p := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	p.refund(restocking("cup", 40))
	p.refund(Object{"offline": true})
	d.Await("the buyer can buy again", func() bool {
		again := buy(d, "first")
		return again.Status == 201 && Decode[api.Order](again).OrderNo != o.OrderNo
	})
	require.Zero(t, stockOf(d, "cup"))
}

func TestARestockIsKeptThoughItsRefundDoesNotEndTheOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	theRest := func(p paidOrder, sku string) string {
		return p.refund(Object{"amount": 5000, "restock": restocking(sku, 0)["restock"]})
	}

	failing := newStockedOrder(t, d, "cup")
	other := failing.refund(Object{"amount": 5000})
	last := theRest(failing, "cup")
	failing.end(other, payment.RefundFailed)
	failing.end(last, payment.RefundSucceeded)
	failing.shows(api.OrderStatusPAID, 0, 0, 1)

	won := newStockedOrder(t, d, "pot")
	won.dispute("D-1", "lost", 5000).Is(200)
	last = theRest(won, "pot")
	won.dispute("D-1", "won", 5000).Is(200)
	won.end(last, payment.RefundSucceeded)
	won.shows(api.OrderStatusPAID, 0, 0, 1)
}

func TestShipActsOnceThoughAFailedRefundFreesAUnit(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	d.Stock("cup", 3)
	p := newPaidOrderOf(t, d, items("cup", 3))
	refundNo := p.refund(ofLine(1, 1))
	p.ship().Is(200)
	p.end(refundNo, payment.RefundFailed)
	require.True(t, p.ship().Is(200).Replayed())
	p.shows(api.OrderStatusPAID, 2, 0, 0)
	p.parcel(nil)
	p.shows(api.OrderStatusSHIPPED, 3, 0, 0)
}

func TestABrokenUnitIsRefundedAndStaysOutOfStock(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("last", 1)
	last := newPaidOrderOf(t, d, items("last", 1))
	awaitRefund(d, last.refund(oneUnit(1, "restock", false)), api.RefundStatusSucceeded)
	last.shows(api.OrderStatusREFUNDED, 0, 1, 0)

	// The retry of a failed refund still knows that the unit is broken, and the sound one returns.
	p := newStockedOrder(t, d, "cup")
	d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
	awaitRefund(d, p.refund(oneUnit(1, "restock", false)), api.RefundStatusFailed)
	resolve(d, p.openCase("refund_failed"), "retry").Is(200)
	awaitIdle(d)
	p.shows(api.OrderStatusPAID, 0, 1, 0)
	p.refund(Object{"offline": true})
	p.shows(api.OrderStatusREFUNDED, 0, 2, 1)
}

func TestABrokenUnitStaysOutOfStockThoughAnotherRefundEndsTheOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	p := newStockedOrder(t, d, "cup")
	broken := p.refund(Object{"items": oneUnit(1, "restock", false)["items"], "amount": 1000})
	p.end(p.refund(nil), payment.RefundSucceeded)
	p.end(broken, payment.RefundSucceeded)
	p.shows(api.OrderStatusREFUNDED, 0, 2, 1)
}

func TestAShippedUnitComesBackWhileAnotherWaits(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newStockedOrder(t, d, "cup")
	cameBack := Object{"items": []Object{{"line": 1, "quantity": 1, "shipped": true, "restock": true}}, "offline": true}
	p.ask(cameBack).Refused(errs.ExceedsOrder)
	p.parcel(ofLine(1, 1))
	require.Equal(t, map[int]int{201: 1, 409: 3}, Statuses(Race(4, func(int) Reply { return p.ask(cameBack) })))
	p.shows(api.OrderStatusPAID, 1, 1, 1)
	p.parcel(nil)
	p.shows(api.OrderStatusSHIPPED, 2, 1, 1)
}

func TestUnitsThatWereNotCapturedAreRefundedForNothing(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	for captured, paidBack := range map[int64]int64{6000: 0, 7000: 1000} {
		p := newHeldOrder(t, d, priced(6000, 1, 4000, 1))
		step(d, p.orderNo, "ship").Refused(errs.InvalidTransition)
		d.Post("/api/orders/"+p.orderNo+"/capture", Object{"amount": captured}).Is(200)
		d.AwaitStatus(p.orderNo, api.OrderStatusPAID)
		p.parcel(ofLine(1, 1))
		require.Equal(t, paidBack, p.amountOf(ofLine(2, 1)))
		require.Equal(t, paidBack, d.AwaitStatus(p.orderNo, api.OrderStatusSHIPPED).AmountRefunded)
		require.EqualValues(t, 6000, p.amountOf(ofLine(1, 1)))
	}
}
