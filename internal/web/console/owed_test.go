package console_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

var tags = regexp.MustCompile(`<[^>]*>`)

// reads checks a page's words, without their markup.
func (a answer) reads(t testing.TB, phrases ...string) answer {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(a.html, " "))), " ")
	require.Equal(t, http.StatusOK, a.status, text)
	for _, phrase := range phrases {
		require.Contains(t, text, phrase)
	}
	return a
}

func (a answer) lacks(t testing.TB, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		assert.NotContains(t, a.html, phrase)
	}
}

// payDeposit pays a part of an order through the gateway, and returns the payment's number.
func payDeposit(t testing.TB, d *apptest.Deployment, o api.Order, amount int64) string {
	deposit := d.Post("/api/orders/"+o.OrderNo+"/attempts", object{"gateway": "custom", "amount": amount})
	payNo, callback, err := d.Provider.Pay(apptest.Decode[api.Attempt](deposit).AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(http.StatusOK)
	return payNo
}

func TestChangingWhatIsOwed(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	admin, clerk := signedIn(t, d, "boss", auth.Admin), signedIn(t, d, "clerk", auth.Write)
	create := func(fields ...object) (api.Order, string) {
		o := d.Create(fields...)
		return o, "/console/orders/" + o.OrderNo
	}
	stockOf := func(sku string) int64 { return apptest.Decode[api.Product](d.Get("/api/products/" + sku)).Stock }
	grant := func(customerID string, amount int64) {
		d.Keyed("/api/customers/"+customerID+"/credit/movements", object{"amount": amount, "currency": "CNY"}).Is(http.StatusCreated)
	}

	t.Run("tax and discount follow the units that are dropped and returned", func(t *testing.T) {
		d.Stock("book", 5)
		o, page := create(object{"shipping_amount": 1000, "shipping_tax_amount": 190, "items": []object{
			{"sku": "book", "unit_amount": 5000, "quantity": 4, "discount_amount": 2000, "tax_amount": 1260, "tax_rate": "7"},
			{"name": "Lamp", "unit_amount": 10000, "quantity": 1, "tax_amount": 1900, "tax_rate": "19"},
		}})
		clerk.get(page).reads(t, "Discount 20.00 CNY Tax (7%) 12.60 CNY 200.00 CNY", "Tax (19%) 19.00 CNY", "Shipping Tax 1.90 CNY", "Total 323.50 CNY")
		payment, drop := admin.open(page+"/payment"), admin.open(page+"/drop", "units:1", "1")

		clerk.submit(page, page+"/drop").says(t, http.StatusBadRequest, "at least one unit")
		clerk.submit(page, page+"/drop", "units:1", "4", "units:2", "1").says(t, http.StatusBadRequest, "Those are all the units")
		clerk.submit(page, page+"/drop", "units:1", "1").reads(t, "Dropped 1 × A book The total is now 275.35 CNY")
		clerk.submit(page, page+"/drop", "units:1", "1", "keep:1", "on").reads(t, "2 of 4 dropped", "1 kept out of stock",
			"Discount 10.00 CNY Tax (7%) 6.30 CNY 100.00 CNY", "Tax 27.20 CNY Discount −10.00 CNY Total 227.20 CNY")
		assert.EqualValues(t, 2, stockOf("book"))
		admin.post(page+"/drop", drop).says(t, http.StatusPreconditionFailed, "units dropped")
		back := admin.post(page+"/payment", payment).says(t, http.StatusPreconditionFailed, "<ins>227.20 CNY</ins>")
		admin.post(page+"/payment", back.form(t, page+"/payment")).reads(t, "Paid 227.20 CNY offline").lacks(t, "/drop", "Not captured")

		clerk.submit(page, page+"/ship").reads(t, "Parcel sent: 2 × A book, 1 × Lamp").lacks(t, "Shipped in part")
		admin.submit(page, page+"/return?units:1=1").reads(t, "Refund of 48.15 CNY", "3.15 CNY of it is tax")
		assert.EqualValues(t, 4815, d.Order(o.OrderNo).AmountRefunded)
	})
	t.Run("included tax is not added", func(t *testing.T) {
		_, page := create(object{"tax_included": true, "items": []object{{"name": "Lamp", "unit_amount": 11900, "quantity": 1, "tax_amount": 1900}}})
		clerk.get(page).reads(t, "119.00 CNY Total 119.00 CNY Tax included 19.00 CNY").lacks(t, "/drop", "Discount")
	})
	t.Run("a drop that credit covers pays the order", func(t *testing.T) {
		grant("saver", 6000)
		o, page := create(object{"customer_id": "saver", "credit_amount": 6000, "payment_terms": "authorize", "items": []object{
			{"name": "Pot", "unit_amount": 6000, "quantity": 1}, {"name": "Lid", "unit_amount": 4000, "quantity": 1},
		}})
		d.Callback(gatewaytest.Must(d.Provider.Authorize(d.Attempt(o.OrderNo).AttemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
		admin.get(page+"/payment").lacks(t, "It is a part")
		clerk.submit(page, page+"/drop", "units:2", "1").reads(t, "Dropped 1 × Lid", "Paid 60.00 CNY 60.00 CNY of it was store credit")
	})
	t.Run("parts are paid, and refunded one at a time", func(t *testing.T) {
		o, page := create()
		card := payDeposit(t, d, o, 3000)
		admin.get(page).reads(t, "Partly paid", "Received 30.00 CNY Outstanding 70.00 CNY", "Not while it is partly paid",
			"Part payment of 30.00 CNY on custom 70.00 CNY is outstanding").lacks(t, ">Unpaid<")
		admin.get("/console/orders?status=INIT").reads(t, o.OrderNo+" "+o.CustomerID+" Partly paid")

		admin.submit(page, page+"/payment", "amount", "20").says(t, http.StatusBadRequest, "tick “It is a part”")
		admin.submit(page, page+"/payment", "fee", "71").says(t, http.StatusBadRequest, "cannot be more")
		admin.submit(page, page+"/payment", "paid_at", "2001-01-01T10:00").says(t, http.StatusBadRequest, "The time received is over 30 days")
		admin.submit(page, page+"/payment", "amount", "20", "partial", "on", "fee", "1.50", "reference", "B-1").reads(t, "The bank kept 1.50 CNY")
		admin.submit(page, page+"/refund", "amount", "5", "pay_no", "B-1").reads(t, "Refunded 5.00 CNY Outstanding 55.00 CNY")
		admin.submit(page, page+"/payment", "reference", "B-2").reads(t, "Paid the last 55.00 CNY offline").lacks(t, "Not captured", "Outstanding")

		admin.get(page+"/refund").reads(t, "30.00 CNY left · custom", "15.00 CNY left · offline · B-1", "orderd sends no money")
		admin.submit(page, page+"/refund", "amount", "10").says(t, http.StatusBadRequest, "Choose the payment")
		admin.submit(page, page+"/refund", "amount", "31", "pay_no", card).says(t, http.StatusConflict, "30.00 CNY of "+card, " selected>")
		admin.submit(page, page+"/refund", "amount", "10", "pay_no", card).reads(t, "Through custom")
		assert.Equal(t, 1, d.Count("refunds WHERE pay_no = ? AND amount = 1000", card))
	})
	t.Run("only an admin cancels a partly paid order, and is told what goes back", func(t *testing.T) {
		o, page := create()
		early := clerk.open(page + "/cancel")
		payDeposit(t, d, o, 3000)
		admin.submit(page, page+"/payment", "amount", "20", "partial", "on", "reference", "B-3").reads(t)
		back := clerk.post(page+"/cancel", early).says(t, http.StatusPreconditionFailed, "Only an admin")
		clerk.post(page+"/cancel", back.form(t, page+"/cancel")).says(t, http.StatusForbidden)
		clerk.get(page).lacks(t, "/cancel", "/void")

		admin.get(page+"/cancel").reads(t, "30.00 CNY will be refunded on custom", "20.00 CNY of B-3 is for you to pay back")
		admin.submit(page, page+"/cancel").reads(t, "Open case: Part payment", "Some money kept")
		d.Await("the deposit is back", func() bool { return d.Order(o.OrderNo).AmountRefunded == 3000 })
		admin.submit(page, page+"/refund").reads(t, "Fully refunded").lacks(t, "Open case")
	})
	t.Run("a voided payment can be made again, or pay another order", func(t *testing.T) {
		o, page := create()
		_, other := create()
		const reference = "CHQ 7/1 & more"
		void := "/void?payment=" + url.QueryEscape(reference)
		admin.submit(page, page+"/payment", "reference", reference).reads(t)
		ship, again := clerk.open(page+"/ship"), admin.open(page+void)
		clerk.post(page+void, clerk.open(page+"/note")).says(t, http.StatusForbidden)
		admin.post(other+void, again).says(t, http.StatusNotFound)

		admin.submit(page, page+void, "reason", "Bounced").reads(t, "by operator:boss: Bounced", "Payment of 100.00 CNY voided", "Outstanding 100.00 CNY").lacks(t, "/void", "/refund")
		assert.Equal(t, api.OrderStatusINIT, d.Order(o.OrderNo).Status)
		admin.post(page+void, again).says(t, http.StatusPreconditionFailed)
		admin.submit(other, other+"/payment", "reference", reference).reads(t, "Paid 100.00 CNY offline")

		d.Pay(o)
		admin.get(page).reads(t, "Paid 100.00 CNY offline", "Paid 100.00 CNY on custom")
		admin.get(page+"/refund").lacks(t, "sends no money", "From the payment")
		clerk.post(page+"/ship", ship).says(t, http.StatusPreconditionFailed, "<ins>voided</ins>")
		admin.submit(other, other+"/refund", "amount", "1").reads(t).lacks(t, "/void")
	})
	t.Run("credit is paid back offline, and never twice", func(t *testing.T) {
		grant("leaver", 3000)
		o, page := create(object{"customer_id": "leaver", "credit_amount": 3000})
		admin.submit(page, page+"/payment").reads(t)
		admin.submit(page, page+"/refund", "offline", "on").says(t, http.StatusBadRequest, "only 70.00 CNY of this is from a payment")
		admin.submit(page, page+"/refund", "offline", "on", "amount", "70").reads(t)
		admin.submit(page, page+"/refund", "offline", "on").reads(t, "Refunded in full")
		assert.Equal(t, 1, d.Count("credit_accounts WHERE customer_id = ? AND balance = 0", o.CustomerID))
	})
	t.Run("a return chooses its units, and where they go", func(t *testing.T) {
		d.Stock("cup", 5)
		o, page := create(object{"items": []object{{"sku": "cup", "quantity": 5}}})
		d.Pay(o)
		clerk.submit(page, page+"/ship", "units:1", "1").reads(t)
		takeBack := func(ticked ...string) answer {
			second := admin.submit(page, page+"/return", append(ticked, "units:1", "1")...).reads(t)
			return admin.post(second.at.RequestURI(), second.form(t, page+"/return", "offline", "on"))
		}
		admin.submit(page, page+"/return", "units:1", "2", "keep:1", "on", "restock:1", "on").says(t, http.StatusBadRequest, "two refunds")
		takeBack("keep:1", "on").reads(t, "(1 not shipped) (1 kept out of stock)")
		assert.Zero(t, stockOf("cup"))
		takeBack().reads(t)
		assert.EqualValues(t, 1, stockOf("cup"))
		takeBack("shipped:1", "on", "restock:1", "on").reads(t, "1 × A cup (1 back in stock)").lacks(t, "/resend")
		assert.EqualValues(t, 2, stockOf("cup"))
		clerk.get(page+"/ship").reads(t, "2 left to ship")
	})
	t.Run("a parcel is sent again once", func(t *testing.T) {
		d.Stock("vase", 3)
		o, page := create(object{"items": []object{{"sku": "vase", "quantity": 2}}, "shipping": object{"name": "Ada", "city": "Leds"}})
		d.Pay(o)
		clerk.submit(page, page+"/ship").reads(t)
		resend := page + "/resend?shipment=" + apptest.List[api.Parcel](d.Client, "/api/orders/"+o.OrderNo+"/shipments")[0].ID
		same := admin.open(resend, "units:1", "1")

		clerk.submit(page, resend, "lost", "on").says(t, http.StatusConflict, "vase", " checked>")
		clerk.submit(page, resend, "lost", "on", "units:1", "1").reads(t, "Lost parcel sent again: 1 × A vase", "1 lost")
		admin.post(resend, same).says(t, http.StatusPreconditionFailed, "units sent again")
		clerk.submit(page, resend, "city", "Leeds").reads(t, "Parcel sent again: 1 × A vase City: from Leds to Leeds").lacks(t, resend)
		assert.Equal(t, &api.Shipping{Name: "Ada", City: "Leeds"}, d.Order(o.OrderNo).Shipping)
		assert.Zero(t, stockOf("vase"))
	})
}
