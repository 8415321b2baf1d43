package behaviour

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

// taxed is an item with the tax of its whole line.
func taxed(unitAmount, quantity, tax int64) Object {
	return Object{"name": "Tea", "unit_amount": unitAmount, "quantity": quantity, "tax_amount": tax}
}

func lines(list ...Object) Object { return Object{"items": list} }

// givesBack makes a refund, and checks its amount and the tax in it.
func (p paidOrder) givesBack(body Object, amount, tax int64) {
	p.t.Helper()
	r := Decode[api.Refund](p.ask(body).Is(201))
	require.Equal(p.t, []int64{amount, tax}, []int64{r.Amount, r.TaxAmount})
}

func TestAReturnedLineGivesBackItsOwnTax(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	book := taxed(10_000, 1, 700)
	book["tax_rate"] = "7"
	p := newPaidOrderOf(t, d, lines(book, taxed(10_000, 1, 1900)))
	o := d.Order(p.orderNo)
	require.Equal(t, []any{int64(22_600), int64(2600), "7"}, []any{o.Amount, o.TaxAmount, o.Items[0].TaxRate})
	p.ship().Is(200)
	p.givesBack(ofLine(1, 1), 10_700, 700)
	p.givesBack(Object{}, 11_900, 1900)
}

func TestRefundedShippingGivesBackItsTax(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrderOf(t, d, lines(taxed(10_000, 1, 2000)), Object{"shipping_amount": 1000, "shipping_tax_amount": 200})
	p.givesBack(Object{"include_shipping": true}, 1200, 200)
	p.givesBack(ofLine(1, 1), 12_000, 2000)
}

func TestACouponForTheShippingTakesNothingFromTheGoods(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrderOf(t, d, priced(10_000, 1), Object{"shipping_amount": 500, "shipping_discount_amount": 500})
	require.EqualValues(t, 500, d.Order(p.orderNo).DiscountAmount)
	p.givesBack(ofLine(1, 1), 10_000, 0)
}

func TestTaxThatAPriceIncludesIsNotAddedAgain(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	included := Object{"tax_included": true}
	require.EqualValues(t, 11_900, d.Create(included, lines(taxed(11_900, 1, 1900))).AmountDue)
	require.EqualValues(t, 11_900, d.Create(included, priced(11_900, 1), Object{"tax_amount": 1900}).AmountDue)

	p := newPaidOrderOf(t, d, included, lines(taxed(11_900, 2, 3800)), Object{"shipping_amount": 595, "shipping_tax_amount": 95})
	p.givesBack(ofLine(1, 1), 11_900, 1900)
	p.givesBack(Object{"include_shipping": true}, 595, 95)
	p.givesBack(Object{"amount": 1190}, 1190, 190)
	p.givesBack(Object{}, 10_710, 1710)
}

func TestAnOrdersTotalsBeyondItsPartsAreSpreadByPrice(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	discounted := taxed(6000, 1, 100)
	discounted["discount_amount"] = 500
	p := newPaidOrderOf(t, d, lines(discounted, taxed(4000, 1, 0)), Object{"tax_amount": 1100, "discount_amount": 600})
	p.givesBack(ofLine(1, 1), 6000+100+600-500-60, 700)
	p.givesBack(ofLine(2, 1), 4000+400-40, 400)
}

func TestWrongPricesNameTheirCauseAndMakeNoOrder(t *testing.T) {
	t.Parallel()
	d := Start(t)
	tea := func(field string, value int64) []Object {
		return []Object{{"name": "Tea", "unit_amount": 1000, "quantity": 1, field: value}, {"name": "Pot", "unit_amount": 9000, "quantity": 1}}
	}
	for _, wrong := range []struct {
		cause string
		body  Object
	}{
		{"tax_amount", Object{"items": tea("tax_amount", 190), "tax_amount": 189}},
		{"tax_amount", Object{"items": tea("tax_amount", 190), "tax_amount": 0}},
		{"tax_amount", Object{"items": tea("tax_amount", -1)}},
		{"tax_amount", Object{"items": tea("tax_amount", 1<<63-1), "shipping_amount": 5, "shipping_tax_amount": 2}},
		{"tax", Object{"items": tea("tax_amount", 1001), "tax_included": true}},
		{"tax", Object{"tax_amount": 10_001, "tax_included": true}},
		{"discount_amount", Object{"items": tea("discount_amount", 100), "discount_amount": 99}},
		{"discount", Object{"items": tea("discount_amount", 1001)}},
		{"discount", Object{"shipping_amount": 500, "shipping_discount_amount": 501}},
		{"shipping_tax_amount", Object{"shipping_amount": 500, "shipping_tax_amount": -1}},
	} {
		require.Contains(t, d.Keyed("/api/orders", NewOrder(wrong.body)).Refused(errs.InvalidRequest), wrong.cause, wrong.body)
	}
	require.Zero(t, d.Count("orders"))
}

func TestACustomerTokenSetsNoTaxOrDiscount(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	buyer := d.Customer("c-7")
	for _, field := range []Object{
		{"tax_included": true}, {"shipping_tax_amount": 1}, {"shipping_discount_amount": 1},
		lines(Object{"sku": "cup", "quantity": 1, "discount_amount": 899}),
		lines(Object{"sku": "cup", "quantity": 1, "tax_amount": 1}),
		lines(Object{"sku": "cup", "quantity": 1, "tax_rate": "0"}),
	} {
		buyer.Keyed("/api/orders", NewOrder(items("cup", 1), field)).Refused(errs.Forbidden)
	}
}

func TestAnOrderNumberWithOtherTaxIsTaken(t *testing.T) {
	t.Parallel()
	d := Start(t)
	create := func(fields ...Object) Reply {
		return d.Post("/api/orders", NewOrder(append(fields, Object{"order_no": "A"})...))
	}
	create(lines(taxed(1000, 1, 70), taxed(1000, 1, 190))).Is(201)
	create(lines(taxed(1000, 1, 70), taxed(1000, 1, 190))).Is(200)
	create(lines(taxed(1000, 1, 190), taxed(1000, 1, 70))).Refused(errs.OrderNoTaken)
	create(lines(taxed(1000, 1, 70), taxed(1000, 1, 190)), Object{"tax_included": true}).Refused(errs.OrderNoTaken)
}

func TestDropsAndReturnsAddUpInMoneyAndInTax(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for i, currency := range []string{"JPY", "KWD", "EUR"} {
		p := newUnpaidOrder(t, d, lines(taxed(333, 3, 70), taxed(101, 7, 134)), Object{
			"currency": currency, "tax_included": i == 2, "discount_amount": 100, "tax_amount": 250,
			"shipping_amount": 499, "shipping_tax_amount": 41, "order_no": strconv.Itoa(i),
		})
		p.drop(ofLine(1, 1)).Is(200)
		o := Decode[api.Order](p.drop(ofLine(2, 3)).Is(200))
		d.Pay(o)
		var money, tax int64
		for n, line := range []int64{2, 1, 2, 2, 1, 2} {
			body := Object{"items": ofLine(line, 1)["items"], "include_shipping": n == 3, "offline": true}
			r := Decode[api.Refund](p.ask(body).Is(201))
			money, tax = money+r.Amount, tax+r.TaxAmount
		}
		require.Equal(t, []any{o.Amount, o.TaxAmount, api.OrderStatusREFUNDED}, []any{money, tax, p.status()})
	}
}
