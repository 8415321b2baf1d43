package console_test

import (
	"math"
	"net/http"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

func TestTwoOperatorsAtOneHold(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	first, second := signedIn(t, d, "first", auth.Write), signedIn(t, d, "second", auth.Write)
	o := d.Create(object{"payment_terms": "authorize"})
	d.Callback(gatewaytest.Must(d.Provider.Authorize(d.Attempt(o.OrderNo).AttemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
	page := "/console/orders/" + o.OrderNo
	otherCapture, cancel := second.open(page+"/capture"), second.open(page+"/cancel")

	first.submit(page, page+"/capture", "amount", "100.01").says(t, http.StatusBadRequest, "only 100.00 CNY is held")
	first.submit(page, page+"/capture", "amount", "0").says(t, http.StatusBadRequest, "more than 0")

	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Refusal, 1)
	first.submit(page, page+"/capture").says(t, http.StatusOK)
	d.Await("a case opens", func() bool { return d.Count("cases") == 1 })
	failure := "/console/cases/" + apptest.List[api.Case](d.Client, "/api/cases")[0].ID
	signedIn(t, d, "third", auth.Admin).submit(failure, failure+"/resolve", "action", "dismiss").says(t, http.StatusOK, "the issuer declined")

	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, math.MaxInt)
	first.submit(page, page+"/capture", "amount", "60").says(t, http.StatusOK, "operator:first asked to capture 60.00 CNY")
	second.post(page+"/capture", otherCapture).says(t, http.StatusConflict, "capture of 60.00 CNY is under way")
	second.post(page+"/cancel", cancel).says(t, http.StatusConflict, "capture of 60.00 CNY is under way")

	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, 0)
	d.AwaitStatus(o.OrderNo, api.OrderStatusPAID)
	d.Keyed("/api/orders/"+o.OrderNo+"/refunds", object{}).Is(http.StatusCreated)
	d.AwaitStatus(o.OrderNo, api.OrderStatusREFUNDED)
	first.get(page).says(t, http.StatusOK, "Not captured", "Refunded in full")
}

// holdsInChromium has a customer authorise three orders on the sandbox, each of which ends in another way.
func holdsInChromium(t *testing.T, browser *rod.Browser, d *apptest.Deployment, operator tab) {
	customer := newTab(t, browser)
	authorize := func() api.Order {
		o := d.Create(object{"payment_terms": "authorize"})
		customer.open(o.CheckoutURL)
		customer.shows(".hint", "only held for now")
		customer.follow(`[value="sandbox page"]`)
		customer.follow("[value=pay]")
		customer.shows(".outcome", "Held.")
		operator.open(d.App().URL() + "/console/orders/" + o.OrderNo)
		return o
	}

	o := authorize()
	customer.fitsAPhone("sandbox-held")
	customer.follow("a.primary")
	customer.shows("h1", "Payment authorised")
	customer.fitsAPhone("checkout-held")
	operator.openForm("capture")
	operator.fitsAPhone("held")
	operator.fill("[name=amount]", "60")
	operator.send()
	require.EqualValues(t, 6000, d.AwaitStatus(o.OrderNo, api.OrderStatusPAID).AmountPaid)
	operator.reload()
	operator.shows("#holds", "Captured")
	operator.fitsAPhone("captured")
	customer.reload()
	customer.shows("tfoot", "Released, not charged")
	customer.fitsAPhone("checkout-captured")

	o = authorize()
	operator.openForm("cancel")
	operator.send()
	customer.open(o.CheckoutURL)
	customer.shows("h1", "The hold was released")

	o = authorize()
	customer.follow("[value=lapse]")
	customer.open(o.CheckoutURL + "?lang=zh")
	customer.shows("h1", "预授权已失效")
	customer.fitsAPhone("checkout-lapsed")
}
