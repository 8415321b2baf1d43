package console_test

import (
	"net/http"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
)

func TestTwoOperatorsAtOneOrdersUnits(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	first, second := signedIn(t, d, "first", auth.Admin), signedIn(t, d, "second", auth.Admin)
	d.Stock("cup", 3)
	o := d.Create(object{"items": []object{{"sku": "cup", "name": hostile, "unit_amount": 1000, "quantity": 3}}, "discount_amount": 1000})
	d.Pay(o)
	page := "/console/orders/" + o.OrderNo

	first.submit(page, page+"/ship", "units:1", "0").says(t, http.StatusBadRequest, "at least one unit")
	first.submit(page, page+"/ship", "units:1", "4").says(t, http.StatusConflict, "has 3 left to ship")
	sameParcel := second.open(page+"/ship", "units:1", "1")
	sent := first.submit(page, page+"/ship", "units:1", "1").says(t, http.StatusOK, "Partly shipped", "Parcel sent: 1 ×", "no tracking number")
	require.NotContains(t, sent.html, hostile)
	second.post(page+"/ship", sameParcel).says(t, http.StatusPreconditionFailed, "units shipped")
	require.Equal(t, 1, d.Count("shipments"))

	tracking := page + "/tracking?shipment=" + apptest.List[api.Parcel](d.Client, "/api/orders/"+o.OrderNo+"/shipments")[0].ID
	carrierOnly := second.open(tracking, "carrier", "SF")
	first.submit(page, tracking, "tracking_no", "SF1").says(t, http.StatusOK, "Tracking corrected")
	refused := second.post(tracking, carrierOnly).says(t, http.StatusPreconditionFailed, "This parcel changed")
	second.post(tracking, refused.form(t, tracking)).says(t, http.StatusOK)
	require.Equal(t, []string{"SF", "SF1"}, []string{d.Order(o.OrderNo).Carrier, d.Order(o.OrderNo).TrackingNo})

	takeBack := page + "/return"
	first.submit(page, takeBack).says(t, http.StatusBadRequest, "Choose at least one unit")
	first.submit(page, takeBack, "units:1", "4").says(t, http.StatusOK, "has 3 left to refund")
	oneUnit := takeBack + "?units:1=1"
	sameUnit := second.get(oneUnit).says(t, http.StatusOK, "is 6.66 CNY").form(t, oneUnit, "offline", "on")
	first.submit(page, oneUnit, "offline", "on").says(t, http.StatusOK, "Refund of 6.66 CNY requested for 1 ×", "(1 not shipped)")
	refused = second.post(oneUnit, sameUnit).says(t, http.StatusPreconditionFailed, "units taken back")
	require.Equal(t, 1, d.Count("refunds"))
	second.post(oneUnit, refused.form(t, oneUnit, "offline", "on")).says(t, http.StatusOK, "Refund of 6.67 CNY", "Shipped in part")

	writer := signedIn(t, d, "writer", auth.Write)
	require.NotContains(t, writer.get(page).html, "Take units back")
	writer.post(page+"/return", writer.open(page+"/note", "units:1", "1", "amount", "1")).says(t, http.StatusForbidden)
}

// afterTheSaleInChromium takes an order from its customer's surname to their erasure.
func afterTheSaleInChromium(t *testing.T, browser *rod.Browser, d *apptest.Deployment, operator tab) {
	d.Stock("teapot", 3)
	o := d.Create(object{
		"customer_id":     "c-51",
		"items":           []object{{"sku": "teapot", "unit_amount": 1000, "quantity": 3}},
		"discount_amount": 1000,
		"email":           "ada@example.com",
		"shipping":        object{"name": "Ada Okonkwo", "address": "9 Kettle Lane"},
	})
	d.Pay(o)
	d.Await("the order can be found", func() bool { return len(apptest.List[api.Order](d.Client, "/api/orders?q=okonkwo")) == 1 })
	search := func(text string) {
		operator.open(d.App().URL() + "/console")
		operator.fill("#search", text)
		operator.leave(`() => document.querySelector("form.search").requestSubmit()`, "")
	}
	search("okonkwo")
	operator.shows("h1", o.OrderNo)

	operator.openForm("ship")
	operator.fill(`[name="units:1"]`, "2")
	operator.fill("[name=tracking_no]", "SF-TYPO")
	operator.send()
	operator.shows("h1", "Partly shipped")
	operator.openForm("ship")
	operator.fill("[name=tracking_no]", "SF-2")
	operator.send()
	operator.shows("#parcels", "1 × A teapot")
	operator.openForm("tracking")
	operator.fill("[name=tracking_no]", "SF-1")
	operator.send()

	operator.openForm("return")
	operator.fill(`[name="units:1"]`, "1")
	operator.tick(`[name="restock:1"]`)
	operator.send()
	require.Equal(t, "6.66", operator.value("[name=amount]"))
	operator.fitsAPhone("return")
	operator.send()
	operator.shows(".timeline", "Goods came back: 1 × teapot")
	operator.shows(".timeline", "1 × A teapot (1 back in stock)")
	d.Await("the refund has succeeded", func() bool { return d.Order(o.OrderNo).AmountRefunded == 666 })
	require.Equal(t, 1, d.Count("products WHERE sku = 'teapot' AND stock = 1"))

	customer := newTab(t, browser)
	customer.open(o.CheckoutURL)
	customer.shows("#parcels", "SF-1")
	customer.shows("#parcels", "SF-2")
	customer.fitsAPhone("checkout-parcels")

	operator.openForm("erase")
	operator.tick("[name=sure]")
	operator.send()
	operator.shows("[role=status]", "erased")
	require.NotContains(t, operator.MustHTML(), "Okonkwo")
	require.Empty(t, apptest.List[api.Order](d.Client, "/api/orders?q=okonkwo"))
	search("sf-1")
	operator.shows("h1", o.OrderNo)
}
