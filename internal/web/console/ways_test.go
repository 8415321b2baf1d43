package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func TestTwoOperatorsAtOneCustomersCredit(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	first, second := signedIn(t, d, "first", auth.Admin), signedIn(t, d, "second", auth.Admin)
	const query = "?customer=a%2fb"
	page, move, transfer := "/console/credit"+query, "/console/credit/move"+query, "/console/credit/transfer"+query
	typed := []string{"direction", "grant", "amount", "50", "currency", "cny"}
	grant, otherGrant := first.open(move, typed...), second.open(move, typed...)

	first.post(move, grant).says(t, http.StatusOK, "50.00 CNY")
	first.post(move, grant).says(t, http.StatusOK, "acted once")
	second.post(move, otherGrant).says(t, http.StatusPreconditionFailed, "Balance in CNY")
	first.submit(page, transfer, "to", "c", "amount", "50.01", "currency", "CNY").says(t, http.StatusConflict, "has 50.00 CNY")
	signedIn(t, d, "clerk", auth.Write).post(move, url.Values{}).says(t, http.StatusForbidden)
	require.Equal(t, 1, d.Count("credit_movements"))
	first.get("/console/search?q=a/b").says(t, http.StatusOK, "Balance in CNY")

	// A refund to credit makes a colleague's refund form stale, as any refund does.
	o := d.Create()
	d.Pay(o)
	page = "/console/orders/" + o.OrderNo
	otherRefund := second.open(page+"/refund", "amount", "10")
	first.submit(page, page+"/refund", "amount", "10", "to_credit", "on").says(t, http.StatusOK, "10.00 CNY of it as store credit")
	second.post(page+"/refund", otherRefund).says(t, http.StatusPreconditionFailed, "10.00 CNY")
}

func offlineInChromium(t *testing.T, d *apptest.Deployment, operator tab) {
	record := func(o api.Order) {
		operator.open(d.App().URL() + "/console/orders/" + o.OrderNo)
		operator.openForm("payment")
		operator.fill("[name=reference]", "BANK-7")
		operator.send()
	}
	first, second := d.Create(), d.Create()
	record(first)
	operator.shows("h1", "Paid")
	operator.openForm("refund")
	operator.fill("[name=amount]", "10")
	operator.send()
	operator.shows(".timeline", "Paid back by other means")

	record(second)
	operator.shows("[role=alert]", "has paid order "+first.OrderNo)
	require.Equal(t, "BANK-7", operator.value("[name=reference]"))
	operator.fitsAPhone("record-payment")
	operator.open(d.App().URL() + "/console/ledger?gateway=offline")
	operator.shows("table", "No statement")
}

func onDeliveryInChromium(t *testing.T, browser *rod.Browser, d *apptest.Deployment, operator tab) {
	d.Stock("kettle", 2)
	customer := newTab(t, browser)
	ship := func() api.Order {
		o := d.Create(object{"payment_terms": "on_delivery", "items": []object{{"sku": "kettle", "quantity": 1}}})
		operator.open(d.App().URL() + "/console/orders/" + o.OrderNo)
		operator.openForm("ship")
		operator.send()
		operator.shows("h1", "Unpaid")
		return o
	}

	o := ship()
	customer.open(o.CheckoutURL)
	customer.shows(".badge", "Order shipped")
	customer.fitsAPhone("checkout-on-delivery")
	customer.follow(`[value="sandbox page"]`)
	customer.follow("[value=pay]")
	customer.follow("a.primary")
	customer.shows("h1", "Payment received")
	operator.reload()
	operator.openForm("complete")
	operator.send()
	operator.shows("h1", "Completed")

	ship()
	operator.openForm("cancel")
	operator.send()
	operator.fitsAPhone("refused-parcel")
	operator.openForm("restock")
	operator.send()
	operator.shows("[role=status]", "back in stock")
	operator.shows(".timeline", "Goods came back: 1 × kettle")
	require.Equal(t, 1, d.Count("products WHERE sku = 'kettle' AND stock = 1"))
}

func creditInChromium(t *testing.T, browser *rod.Browser, d *apptest.Deployment, operator tab) {
	operator.open(d.App().URL() + "/console/credit")
	operator.fill(".filters [name=customer]", "saver")
	operator.follow(".filters button")
	operator.openForm("move")
	operator.fill("[name=amount]", "50")
	operator.fill("[name=currency]", "CNY")
	operator.send()
	operator.openForm("transfer")
	operator.fill("[name=to]", "friend")
	operator.fill("[name=amount]", "20")
	operator.send()
	operator.shows("#balances", "30.00 CNY")
	operator.shows("#movements a", "friend")

	o := d.Create(object{"customer_id": "saver", "credit_amount": 3000})
	customer := newTab(t, browser)
	customer.open(o.CheckoutURL + "?lang=zh")
	customer.shows(".sum", "70.00 CNY")
	customer.fitsAPhone("checkout-credit")
	customer.follow(`[value="sandbox page"]`)
	customer.follow("[value=pay]")
	d.AwaitStatus(o.OrderNo, api.OrderStatusPAID)

	operator.open(d.App().URL() + "/console/orders/" + o.OrderNo)
	operator.openForm("refund")
	operator.fill("[name=amount]", "100")
	operator.tick("[name=to_credit]")
	operator.send()
	operator.shows(".timeline", "100.00 CNY added to store credit")
	operator.fitsAPhone("refunded-to-credit")
	operator.follow(`dd a[href^="/console/credit"]`)
	operator.shows("#balances", "100.00 CNY")
	operator.fitsAPhone("credit")
}
