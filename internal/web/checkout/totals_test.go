package checkout_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
)

func TestAPartlyPaidOrderAsksForTheRestWithoutADeadline(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d)
	p.post("payments", object{"amount": 3000, "partial": true}).Is(http.StatusCreated)
	d.Advance(48 * time.Hour)
	p.reads("en", "Amount due 70.00 CNY", "Total 100.00 CNY Paid so far 30.00 CNY")
	p.reads("zh", "应付金额 70.00 CNY", "已付金额 30.00 CNY")
	require.NotContains(t, p.page(), "countdown")
	p.choose("custom+page").Is(http.StatusOK)
	require.Equal(t, 1, d.Count("attempts WHERE amount = 7000"))

	p = buy(t, d)
	p.post("payments", object{"amount": 3000, "partial": true}).Is(http.StatusCreated)
	p.cancel()
	p.reads("en", "You were charged, but this order has ended", "Paid so far 30.00 CNY")
}

func TestAVoidedPaymentIsAskedForAgain(t *testing.T) {
	t.Parallel()
	p := buy(t, apptest.Start(t))
	cheque := apptest.Decode[api.Payment](p.post("payments", object{"amount": 10_000}).Is(http.StatusCreated))
	p.ship()
	p.Post("/api/payments/offline/"+cheque.PayNo+"/void", object{"reason": "It bounced"}).Is(http.StatusOK)
	p.reads("en", "Amount due 100.00 CNY Pay now")
	require.NotContains(t, p.page(), "Paid so far")

	p.pay()
	p.post("refunds", object{"offline": true}).Is(http.StatusCreated)
	p.reads("en", "Order refunded")
}

func TestTheSummaryAddsUpAfterADropAndWithIncludedTax(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	p := buy(t, d, object{"tax_amount": 1000, "discount_amount": 200, "shipping_amount": 500})
	p.post("drops", object{"items": []object{{"line": 1, "quantity": 1}}}).Is(http.StatusOK)
	p.reads("en", "Amount due 59.00 CNY",
		"1 × 50.00 CNY · 1 taken off the order 50.00 CNY Shipping 5.00 CNY Tax 5.00 CNY Discount −1.00 CNY Total 59.00 CNY")

	p = buy(t, d, object{"tax_amount": 1597, "tax_included": true})
	p.reads("en", "100.00 CNY Total 100.00 CNY Tax included 15.97 CNY")
	p.reads("zh", "其中税费 15.97 CNY")
}

func TestAParcelThatIsSentAgainSaysSo(t *testing.T) {
	t.Parallel()
	p := buy(t, apptest.Start(t))
	p.pay()
	first := apptest.Decode[api.Parcel](p.post("shipments", object{}).Is(http.StatusCreated))
	p.post("shipments", object{"replaces": first.ID}).Is(http.StatusCreated)
	p.reads("en", "Parcel 2, in place of parcel 1")
	p.reads("zh", "包裹 2（补发包裹 1）")
}
