package behaviour

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// takeBack is an offline refund, which succeeds at once, of units of the first line.
func takeBack(quantity int, restock bool) Object {
	item := Object{"line": 1, "quantity": quantity}
	if restock {
		item["restock"] = true
	}
	return Object{"items": []Object{item}, "offline": true}
}

func newPaidOrderOf(t *testing.T, d *Deployment, fields ...Object) paidOrder {
	o := d.Create(fields...)
	if o.Amount == 0 {
		return paidOrder{d, t, o.OrderNo, ""}
	}
	return paidOrder{d, t, o.OrderNo, d.Pay(o)}
}

func priced(unitAmountAndQuantity ...int64) Object {
	var list []Object
	for i := 0; i < len(unitAmountAndQuantity); i += 2 {
		list = append(list, Object{"name": "Tea", "unit_amount": unitAmountAndQuantity[i], "quantity": unitAmountAndQuantity[i+1]})
	}
	return Object{"items": list}
}

func (p paidOrder) amountOf(body any) int64 { return Decode[api.Refund](p.ask(body).Is(201)).Amount }

func TestUnitsReturnedOneByOneShareTheDiscount(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrderOf(t, d, priced(1000, 3), Object{"discount_amount": 1000})
	var amounts []int64
	for _, reply := range Race(6, func(int) Reply { return p.ask(ofLine(1, 1)) }) {
		if reply.Status == 201 {
			amounts = append(amounts, Decode[api.Refund](reply).Amount)
		} else {
			reply.Refused(errs.ExceedsOrder)
		}
	}
	require.ElementsMatch(t, []int64{667, 667, 666}, amounts)
	require.EqualValues(t, 3, d.AwaitStatus(p.orderNo, api.OrderStatusREFUNDED).Items[0].QuantityRefunded)
	require.EqualValues(t, 2000, d.Provider.Books().Refunded(p.payNo))
}

func TestOneLineBearsOnlyItsPartOfTheDiscount(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrderOf(t, d, priced(6000, 1, 2000, 2), Object{"discount_amount": 1000, "tax_amount": 500, "shipping_amount": 700})
	p.ship().Is(200)
	r := Decode[api.Refund](p.ask(ofLine(2, 2)).Is(201))
	require.Equal(t, []api.RefundItem{{Line: 2, Quantity: 2, Share: 4000 - 400 + 200, TaxAmount: 200}}, *r.Items)
	require.EqualValues(t, 3800, r.Amount)
	require.EqualValues(t, 700, p.amountOf(Object{"include_shipping": true}))
	p.ask(Object{"include_shipping": true}).Refused(errs.ExceedsOrder)
	require.EqualValues(t, 5700, p.amountOf(ofLine(1, 1)))
}

func TestReturnsAddUpInEveryCurrency(t *testing.T) {
	t.Parallel()
	d := Start(t)
	random := rand.New(rand.NewPCG(1, 0))
	for _, fields := range [][]Object{
		{priced(333, 3, 0, 2, 101, 1), {"currency": "JPY", "discount_amount": 100, "tax_amount": 77, "shipping_amount": 500}},
		{priced(0, 1, 1001, 3, 7, 2), {"currency": "KWD", "discount_amount": 1, "tax_amount": 151}},
		{priced(333_333_333_333_331, 3), {"discount_amount": 499_999_999_999_999, "tax_amount": 7}},
		{priced(100, 2), {"discount_amount": 450, "shipping_amount": 500}},
		{priced(0, 3), {"tax_amount": 100}},
		{priced(0, 2, 0, 1)},
	} {
		p := newPaidOrderOf(t, d, fields...)
		o := d.Order(p.orderNo)
		var lines []int64
		for _, item := range o.Items {
			for range item.Quantity {
				lines = append(lines, item.Line)
			}
		}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		for i, line := range lines {
			require.True(t, o.Amount > 0 || p.status() == api.OrderStatusPAID, "a free order ends with its last unit")
			p.refund(Object{"items": ofLine(line, 1)["items"], "include_shipping": i == 1, "offline": true})
		}
		after := d.Order(p.orderNo)
		require.Equal(t, []any{api.OrderStatusREFUNDED, o.Amount}, []any{after.Status, after.AmountRefunded})
		for _, item := range after.Items {
			require.Equal(t, item.Quantity, item.QuantityRefunded)
		}
	}
}

func TestRefundedUnitsComeFirstFromThoseThatHaveNotShipped(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 4)
	p := newPaidOrderOf(t, d, items("cup", 4))
	p.parcel(ofLine(1, 2))
	p.refund(takeBack(1, false))
	p.shows(api.OrderStatusPAID, 2, 1, 1)
	r := Decode[api.Refund](p.ask(takeBack(2, true)).Is(201))
	require.Equal(t, []api.RefundItem{{Line: 1, Quantity: 2, Restock: true, Share: 1800, QuantityUnshipped: 1, QuantityRestocked: 1}}, *r.Items)
	p.shows(api.OrderStatusSHIPPED, 2, 3, 3)
	p.refund(takeBack(1, false))
	p.shows(api.OrderStatusSHIPPED, 2, 4, 3)
}

func TestAFailedRefundOfAnUnshippedUnitFreesIt(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Provider.HoldRefunds(true)
	p := newStockedOrder(t, d, "cup")
	refundNo := p.refund(ofLine(1, 1))
	require.False(t, p.ship().Is(200).Replayed())
	require.True(t, p.ship().Is(200).Replayed())
	p.shows(api.OrderStatusPAID, 1, 0, 0)
	p.end(refundNo, payment.RefundFailed)
	p.parcel(nil)
	p.shows(api.OrderStatusSHIPPED, 2, 0, 0)
	require.Contains(t, resolve(d, p.openCase("refund_failed"), "retry").Refused(errs.InvalidTransition), "shipped since")

	// After a success the unit may have been sold again, so a late failure leaves it in stock.
	late := newStockedOrder(t, d, "pot")
	refundNo = late.refund(ofLine(1, 1))
	late.end(refundNo, payment.RefundSucceeded)
	late.end(refundNo, payment.RefundFailed)
	late.shows(api.OrderStatusPAID, 0, 0, 1)
	late.send(ofLine(1, 2)).Refused(errs.ExceedsOrder)
	resolve(d, late.openCase("refund_failed"), "retry").Is(200)
	late.end(refundsOf(d, late.orderNo)[0].RefundNo, payment.RefundSucceeded)
	late.shows(api.OrderStatusPAID, 0, 1, 1)
	late.ship().Is(200)
	late.shows(api.OrderStatusSHIPPED, 1, 1, 1)
}

func TestGoodsOfAFailedRefundAreRestockedOnce(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for sku, again := range map[string]func(paidOrder){
		"retried":         func(p paidOrder) { resolve(d, p.openCase("refund_failed"), "retry").Is(200) },
		"with-restock":    func(p paidOrder) { p.refund(takeBack(1, true)) },
		"without-restock": func(p paidOrder) { p.refund(takeBack(1, false)) },
	} {
		p := newStockedOrder(t, d, sku)
		p.ship().Is(200)
		d.Provider.Inject(gatewaytest.OpRefund, gatewaytest.Refusal, 1)
		awaitRefund(d, p.refund(Object{"items": takeBack(1, true)["items"]}), api.RefundStatusFailed)
		p.shows(api.OrderStatusSHIPPED, 2, 0, 1)
		again(p)
		awaitRefund(d, refundsOf(d, p.orderNo)[0].RefundNo, api.RefundStatusSucceeded)
		p.shows(api.OrderStatusSHIPPED, 2, 1, 1)
		p.refund(takeBack(1, true))
		p.shows(api.OrderStatusSHIPPED, 2, 2, 2)
	}
}

func TestARestockBySKUBesideOneByLine(t *testing.T) {
	t.Parallel()
	d := Start(t)
	bySKU := func(sku string, amount int) Object {
		return Object{"amount": amount, "offline": true, "restock": []Object{{"sku": sku, "quantity": 1}}}
	}

	both := newStockedOrder(t, d, "both")
	both.ship().Is(200)
	both.ask(Object{"items": takeBack(1, true)["items"], "restock": bySKU("both", 1)["restock"]}).Refused(errs.InvalidRequest)
	both.refund(bySKU("both", 1))
	both.refund(Object{"items": takeBack(2, true)["items"], "amount": 9999, "offline": true})
	both.shows(api.OrderStatusSHIPPED, 2, 2, 2)

	// The unit that is named is the one that shipped, and the other returns by itself.
	cameBack := newStockedOrder(t, d, "back")
	cameBack.parcel(ofLine(1, 1))
	cameBack.refund(bySKU("back", 10_000))
	cameBack.shows(api.OrderStatusSHIPPED, 1, 2, 2)

	// The unit that is named had not shipped, so it does not return a second time.
	early := newStockedOrder(t, d, "early")
	early.refund(bySKU("early", 5000))
	early.parcel(ofLine(1, 1))
	early.refund(Object{"offline": true})
	early.shows(api.OrderStatusSHIPPED, 1, 2, 1)
}

func TestAShareThatIsNoLongerLeftNeedsAnAmount(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newStockedOrder(t, d, "cup")
	p.refund(Object{"amount": 6000, "offline": true})
	require.Contains(t, p.ask(takeBack(1, false)).Refused(errs.RefundExceedsPayment), "the share is 50.00 CNY, but 40.00 CNY is left")
	p.shows(api.OrderStatusPAID, 0, 0, 0)

	// Only one unit is charged, and the other is dropped for nothing.
	d.Stock("pot", 2)
	o := d.Create(items("pot", 2), Object{"payment_terms": "authorize"})
	d.Callback(gatewaytest.Must(d.Provider.Authorize(d.Attempt(o.OrderNo).AttemptNo, gatewaytest.HoldLife))).Is(200)
	d.Post("/api/orders/"+o.OrderNo+"/capture", Object{"amount": 900}).Is(200)
	d.AwaitStatus(o.OrderNo, api.OrderStatusPAID)
	held := paidOrder{Deployment: d, t: t, orderNo: o.OrderNo}
	held.parcel(ofLine(1, 1))
	require.Zero(t, held.amountOf(Object{"items": ofLine(1, 1)["items"], "amount": 0}))
	held.shows(api.OrderStatusSHIPPED, 1, 1, 1)
	require.EqualValues(t, 900, held.amountOf(ofLine(1, 1)))
}

func TestAnOrderEndsWithItsUnitsThoughMoneyIsLeft(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 2)
	p := newPaidOrderOf(t, d, items("cup", 2), Object{"shipping_amount": 500})
	p.refund(takeBack(2, false))
	p.shows(api.OrderStatusREFUNDED, 0, 2, 2)
	require.EqualValues(t, 500, p.amountOf(Object{"offline": true}))
	p.shows(api.OrderStatusREFUNDED, 0, 2, 2)
}

func TestUnitsAreRefundedToCredit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newStockedOrder(t, d, "cup")
	r := Decode[api.Refund](p.ask(Object{"items": ofLine(1, 1)["items"], "to_credit": true}).Is(201))
	require.EqualValues(t, 5000, r.CreditAmount)
	p.shows(api.OrderStatusPAID, 0, 1, 1)

	// That credit pays for all of the next order, which so has no payment.
	next := paidOrder{Deployment: d, t: t, orderNo: d.Create(items("cup", 1), Object{"credit_amount": 900}).OrderNo}
	next.parcel(nil)
	next.refund(Object{"items": takeBack(1, true)["items"]})
	next.shows(api.OrderStatusSHIPPED, 1, 1, 1)
}

func TestTheUnitOfASaleIsTakenBack(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	bought := func(customer string) paidOrder {
		var reply Reply
		d.Await("the sale has a unit", func() bool {
			reply = buy(d, customer)
			return reply.Status == 201
		})
		o := Decode[api.Order](reply)
		return paidOrder{d, t, o.OrderNo, d.Pay(o)}
	}

	unshipped := bought("first")
	unshipped.refund(Object{"items": takeBack(1, true)["items"], "amount": 90, "offline": true})
	unshipped.shows(api.OrderStatusREFUNDED, 0, 1, 0)
	unshipped.refund(Object{"offline": true})

	shipped := bought("second")
	shipped.parcel(nil)
	shipped.refund(takeBack(1, true))
	shipped.shows(api.OrderStatusSHIPPED, 1, 1, 1)
}

func TestAPurgedKeyShipsAndReturnsNothingMore(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_KEY_RETENTION": "300ms"})
	p := newPaidOrderOf(t, d, priced(100, 9))
	for _, route := range []string{"shipments", "refunds"} {
		post := func(quantity int64) Reply {
			d.Await("the keys are purged", func() bool { return d.Count("idempotent_record") == 0 })
			return d.Post("/api/orders/"+p.orderNo+"/"+route, ofLine(1, quantity), KeyHeader, "k")
		}
		post(1).Is(201)
		post(2).Refused(errs.KeyReused)
		require.True(t, post(1).Is(201).Replayed())
		require.Equal(t, 1, d.Count(route))
	}
}

func TestOneRefundedUnitNeverPutsTwoInStock(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := newStockedOrder(t, d, "cup")
	p.parcel(ofLine(1, 1))
	both := Object{"items": ofLine(1, 1)["items"], "restock": []Object{{"sku": "cup", "quantity": 1}}, "offline": true}
	require.Contains(t, p.ask(both).Refused(errs.InvalidRequest), "shipped in part")
	p.refund(takeBack(1, true))
	p.shows(api.OrderStatusSHIPPED, 1, 1, 1)

	p.refund(Object{"offline": true})
	p.ask(ofLine(1, 1)).Refused(errs.ExceedsOrder)
}

func TestRetriesTakeTheirOwnUnitsAndShares(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.HoldRefunds(true)
	failed := func(p paidOrder, refundNo string) api.Case {
		p.end(refundNo, payment.RefundFailed)
		open := p.openCases()
		return open[slices.IndexFunc(open, func(c api.Case) bool { return c.RefundNo == refundNo })]
	}

	shares := newPaidOrderOf(t, d, priced(1000, 3), Object{"discount_amount": 1000})
	first, second := shares.refund(ofLine(1, 1)), shares.refund(ofLine(1, 1))
	failed(shares, first)
	resolve(d, failed(shares, second), "retry").Is(200)
	require.EqualValues(t, 2000-667, shares.amountOf(ofLine(1, 1))+shares.amountOf(ofLine(1, 1)))

	units := newStockedOrder(t, d, "cup")
	units.parcel(ofLine(1, 1))
	unshipped, shipped := units.refund(ofLine(1, 1)), units.refund(ofLine(1, 1))
	failed(units, unshipped)
	require.Contains(t, resolve(d, failed(units, shipped), "retry").Refused(errs.InvalidTransition), "unshipped units")
}

func TestCreditKeptFromAFailedReturnIsNotGivenAgain(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.HoldRefunds(true)
	grant(d, "mixed", 2400).Is(201)
	o := d.Create(priced(1000, 3), Object{"customer_id": "mixed", "credit_amount": 2400})
	p := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	refundNo := p.refund(ofLine(1, 1))
	p.end(refundNo, payment.RefundSucceeded)
	p.end(refundNo, payment.RefundFailed)

	require.Contains(t, p.ask(ofLine(1, 1)).Refused(errs.InvalidRequest), "4.00")
	p.refund(Object{"items": ofLine(1, 1)["items"], "amount": 600})
	require.EqualValues(t, 1000, p.amountOf(ofLine(1, 1)))
}
