package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/gateway/gatewaytest"
)

// desk is an admin's tab. It reaches the console through a proxy, which can lose an answer or withhold the scripts.
type desk struct {
	tab
	*apptest.Deployment
	base       string
	loseAnswer *atomic.Bool
}

func openDesk(t *testing.T, browser *rod.Browser, d *apptest.Deployment, scripts bool) desk {
	loseAnswer := new(atomic.Bool)
	proxy := httputil.NewSingleHostReverseProxy(gatewaytest.Must(url.Parse(d.App().URL())))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !scripts && strings.HasSuffix(r.URL.Path, ".js"):
			http.NotFound(w, r)
		case r.Method == http.MethodPost && loseAnswer.Swap(false):
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "Gateway Timeout", http.StatusGatewayTimeout)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	p := newTab(t, browser)
	p.signIn(front.URL, "support", password)
	return desk{tab: p, Deployment: d, base: front.URL + "/console", loseAnswer: loseAnswer}
}

// run gives a subtest the same tab, since signing in is slow.
func (k desk) run(name string, test func(*testing.T, desk)) {
	k.t.Run(name, func(t *testing.T) {
		k.tab = tab{k.WithPanic(func(failure any) { t.Fatal(failure) }), t}
		test(t, k)
	})
}

// openOrder pays for a new order, and opens its page.
func (k desk) openOrder(fields object) (o api.Order, path string) {
	o = k.Create(fields)
	k.Pay(o)
	k.open(k.base + "/orders/" + o.OrderNo)
	return o, "/api/orders/" + o.OrderNo
}

func (k desk) has(selector string) bool {
	return k.MustEval(`selector => document.querySelector(selector) !== null`, selector).Bool()
}

func (k desk) isClosed() {
	k.t.Helper()
	k.shows(".message", "was sent before")
	assert.False(k.t, k.has("#form"))
}

func TestFormsInChromium(t *testing.T) {
	browser, d := startChromium(t), apptest.Start(t)
	addOperator(t, d, "support", auth.Admin)
	d.Stock("cup", 100)

	var k desk
	for _, scripts := range []bool{false, true} {
		k = openDesk(t, browser, d, scripts)
		suffix := map[bool]string{false: ", without scripts"}[scripts]
		k.run("Back and a reload take no second unit back"+suffix, backTakesNoSecondUnit)
		k.run("a form whose answer was lost acts once"+suffix, aLostAnswerActsOnce)
	}
	k.run("a stale Ship form keeps a line at 0", aStaleShipFormKeepsItsZero)
	k.run("stale forms take today's defaults", staleFormsTakeTodaysDefaults)
	k.run("the city that is saved is the one that was typed", theTypedCityIsSaved)
	k.run("Back brings no old address back", backBringsNoOldAddress)
	k.run("an offline order says who sends the money", anOfflineOrderSaysWhoPays)
	k.run("a refused capture does not grow", aRefusedCaptureDoesNotGrow)
	k.run("sending one form discards no other", sendingDiscardsNoOtherForm)
	k.run("a note on an erased order's case is refused aloud", aNoteOnAnErasedOrderIsRefused)
	k.run("an email is corrected after shipping", anEmailIsCorrectedAfterShipping)
	k.run("an order that is being refunded offers no Ship", aRefundingOrderOffersNoShip)
	k.run("a sale's page follows the sale", aSalesPageFollowsTheSale)
}

func cups(units int) object { return object{"items": []object{{"sku": "cup", "quantity": units}}} }

func backTakesNoSecondUnit(t *testing.T, k desk) {
	o, path := k.openOrder(cups(3))
	k.Post(path+"/ship", nil).Is(http.StatusOK)
	k.openForm("return")
	k.fill(`[name="units:1"]`, "1")
	k.tick(`[name="restock:1"]`)
	k.send()
	k.send() // Nothing is typed into the second step.
	k.shows(".timeline", "Goods came back: 1 × cup")

	k.back()
	k.isClosed()
	k.reload()
	k.isClosed()
	k.back() // This is the first step.
	k.isClosed()
	assert.Equal(t, 1, k.Count("refunds WHERE order_no = ?", o.OrderNo))
	assert.Equal(t, 1, k.Count("stock_movements WHERE order_no = ? AND quantity > 0", o.OrderNo))
}

func aLostAnswerActsOnce(t *testing.T, k desk) {
	o, _ := k.openOrder(object{})
	refundAndLoseTheAnswer := func() {
		k.openForm("refund")
		k.fill("[name=amount]", "10")
		k.loseAnswer.Store(true)
		k.send()
		k.shows("body", "Gateway Timeout")
	}

	refundAndLoseTheAnswer()
	k.reload()
	k.shows("[role=status]", "acted once")
	assert.Equal(t, 1, k.Count("refunds WHERE order_no = ?", o.OrderNo))

	refundAndLoseTheAnswer()
	k.back()
	k.isClosed()
	assert.Equal(t, 2, k.Count("refunds WHERE order_no = ?", o.OrderNo))
}

func aStaleShipFormKeepsItsZero(t *testing.T, k desk) {
	o, path := k.openOrder(object{"items": []object{{"sku": "cup", "quantity": 1}, {"name": "Lid", "unit_amount": 100, "quantity": 1}}})
	k.openForm("ship")
	k.fill(`[name="units:2"]`, "0")
	k.Keyed(path+"/shipments", object{"items": []object{{"line": 1, "quantity": 1}}}).Is(http.StatusCreated)

	k.send()
	k.shows("[role=alert]", "units shipped")
	assert.Equal(t, "0", k.value(`[name="units:2"]`))
	k.send()
	k.shows("[role=alert]", "at least one unit")
	assert.Zero(t, k.Order(o.OrderNo).Items[1].QuantityShipped)
}

func staleFormsTakeTodaysDefaults(t *testing.T, k desk) {
	_, path := k.openOrder(object{"items": []object{{"name": "Lid", "unit_amount": 1000, "quantity": 3}}})
	k.openForm("refund")
	k.fill("[name=reason]", "Chipped")
	k.Keyed(path+"/refunds", object{"amount": 500, "offline": true}).Is(http.StatusCreated)
	k.send()
	assert.Equal(t, []string{"25.00", "Chipped"}, []string{k.value("[name=amount]"), k.value("[name=reason]")})

	k.follow(".subject a")
	k.openForm("ship")
	k.Keyed(path+"/shipments", object{"items": []object{{"line": 1, "quantity": 2}}}).Is(http.StatusCreated)
	k.send()
	assert.Equal(t, "1", k.value(`[name="units:1"]`))
}

func theTypedCityIsSaved(t *testing.T, k desk) {
	o, _ := k.openOrder(object{"shipping": object{"name": "Recipient", "city": "Leeds"}})
	moveTo := func(city string) {
		k.openForm("edit")
		k.fill("[name=city]", city)
		k.send()
		k.shows("[role=status]", "Saved.")
		assert.Equal(t, city, k.Order(o.OrderNo).Shipping.City)
	}
	moveTo("York")
	k.back()
	k.isClosed()
	moveTo("Leeds")
}

func backBringsNoOldAddress(t *testing.T, k desk) {
	_, path := k.openOrder(object{"shipping": object{"city": "Leeds"}})
	k.openForm("edit")
	k.fill("[name=city]", "York")
	k.follow(".sections a")
	k.Do(http.MethodPatch, path, object{"shipping": object{"city": "Hull"}}, "If-Match", "*").Is(http.StatusOK)
	k.back()
	assert.Equal(t, "Hull", k.value("[name=city]"))
}

func anOfflineOrderSaysWhoPays(t *testing.T, k desk) {
	o := k.Create(cups(2))
	k.Keyed("/api/orders/"+o.OrderNo+"/payments", object{"amount": o.Amount, "method": "cash"}).Is(http.StatusCreated)
	k.open(k.base + "/orders/" + o.OrderNo + "/return")
	k.fill(`[name="units:1"]`, "1")
	k.send()
	k.shows("#form", "orderd sends no money")
	k.send()

	k.open(o.CheckoutURL)
	k.shows("main", "a refund that it pays to you directly")
	assert.NotContains(t, k.MustHTML(), "has gone back")
}

func aRefusedCaptureDoesNotGrow(t *testing.T, k desk) {
	o := k.Create(object{"payment_terms": "authorize"})
	k.Callback(gatewaytest.Must(k.Provider.Authorize(k.Attempt(o.OrderNo).AttemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
	k.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Refusal, 1)
	k.open(k.base + "/orders/" + o.OrderNo + "/capture")
	k.fill("[name=amount]", "60")
	k.send()
	k.Await("the capture has failed", func() bool { return k.Count("cases WHERE order_no = ?", o.OrderNo) == 1 })

	k.reload()
	k.openForm("capture")
	k.shows(".message", "refused to capture 60.00 CNY")
	assert.Empty(t, k.value("[name=amount]"))
}

func sendingDiscardsNoOtherForm(t *testing.T, k desk) {
	o, _ := k.openOrder(object{})
	k.openForm("note")
	k.fill("[name=text]", "Rang the customer")
	assert.Len(t, k.MustElements("main form"), 1)

	k.open(k.base + "/orders/" + o.OrderNo + "/ship")
	k.send()
	k.back()
	k.back()
	assert.Equal(t, "Rang the customer", k.value("[name=text]"))
	k.send()
	k.shows(".timeline", "Rang the customer")
}

func aNoteOnAnErasedOrderIsRefused(t *testing.T, k desk) {
	o := k.Create(object{"customer_id": "leaving"})
	_, short := k.Provider.PayOutside(o.OrderNo, 1, "CNY")
	k.Callback(short).Is(http.StatusOK)
	k.Post("/api/orders/"+o.OrderNo+"/cancel", nil).Is(http.StatusOK)
	k.open(k.base + "/cases/" + apptest.List[api.Case](k.Client, "/api/cases?order_no="+o.OrderNo)[0].ID + "/resolve")
	k.tick("[value=dismiss]")
	k.fill("[name=note]", "Rang the customer")
	k.Post("/api/customers/leaving/erase", nil).Is(http.StatusOK)

	k.send()
	k.shows("[role=alert]", "no note can be kept")
	k.shows("#unsaved", "Rang the customer")
	assert.False(t, k.has("[name=note]"))
	k.send()
	k.shows("h1", "Resolved")
}

func anEmailIsCorrectedAfterShipping(t *testing.T, k desk) {
	o, path := k.openOrder(object{"email": "ada@exmaple.com", "shipping": object{"name": "Ada"}})
	k.Post(path+"/ship", nil).Is(http.StatusOK)
	k.reload()
	k.openForm("edit")
	k.fill("[name=email]", "ada@example.com")
	k.send()
	k.shows(".timeline ins", "ada@example.com")
	assert.Equal(t, o.Shipping, k.Order(o.OrderNo).Shipping)
}

func aRefundingOrderOffersNoShip(t *testing.T, k desk) {
	k.Provider.HoldRefunds(true)
	defer k.Provider.HoldRefunds(false)
	paidTwice, _ := k.openOrder(object{"customer_id": "refunded"})
	k.Pay(paidTwice) // The second payment's refund is not the order's.
	k.Await("the duplicate is being refunded", func() bool { return k.Count("refunds WHERE order_no = ?", paidTwice.OrderNo) == 1 })
	k.openOrder(object{"customer_id": "refunded"})
	k.openForm("refund")
	k.send()
	assert.Equal(t, "Being refunded", k.MustElement("h1 .badge").MustText())
	assert.False(t, k.has(`[href$="/ship"]`))

	k.follow(".heading p a")
	badges := k.MustElements("td .badge")
	require.Len(t, badges, 2)
	assert.Equal(t, []string{"Being refunded", "Paid"}, []string{badges[0].MustText(), badges[1].MustText()})
}

func aSalesPageFollowsTheSale(t *testing.T, k desk) {
	local := func(field string, at time.Time) {
		k.MustEval(`(field, value) => { document.querySelector("[name=" + field + "]").value = value }`, field, at.UTC().Format("2006-01-02T15:04"))
	}
	k.open(k.base + "/products/cup")
	k.openForm("create")
	k.shows("#form label", "Price in CNY")
	k.fill("[name=sale_id]", "noon")
	k.fill("[name=price]", "5")
	k.fill("[name=quantity]", "2")
	local("starts_at", time.Now().Add(-time.Hour))
	local("ends_at", time.Now().Add(time.Hour))
	k.send()

	k.Do(http.MethodPut, "/api/products/cup", object{"name": "Blue cup", "unit_amount": 900, "currency": "CNY"}).Is(http.StatusOK)
	o := apptest.Decode[api.Order](k.Post("/api/sales/noon/orders", object{"customer_id": "c-1"}).Is(http.StatusCreated))
	k.shows("h2", "1 of 2 sold") // Nobody reloads the page.
	k.shows("dd", "Blue cup")
	k.shows("#orders", o.OrderNo)

	k.openForm("edit")
	k.shows("#form", "its start is fixed")
	k.fill("[name=quantity]", "3")
	k.send()
	k.shows("h2", "1 of 3 sold")
	require.False(t, k.has("[role=alert]"))
}
