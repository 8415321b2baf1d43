package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/webhook"
)

// TestInChromium covers the checkout page too, so that one browser and one shop serve all.
func TestInChromium(t *testing.T) {
	browser, s := startChromium(t), startBusyShop(t)
	base := s.App().URL()
	addOperator(t, s.Deployment, "support", auth.Admin)
	addOperator(t, s.Deployment, "warehouse", auth.Write)
	operator := func(t *testing.T, name string) tab {
		p := newTab(t, browser)
		p.signIn(base, name, password)
		return p
	}
	paidOrder := func() (api.Order, string) {
		o := s.Create(object{"shipping": object{"name": "Recipient", "address": "1 Old Street"}})
		s.Pay(o)
		return o, base + "/console/orders/" + o.OrderNo
	}

	t.Run("pays an order and returns to the shop", func(t *testing.T) {
		var referrer atomic.Pointer[string]
		shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { referrer.CompareAndSwap(nil, new(r.Referer())) }))
		defer shop.Close()
		p, o := newTab(t, browser), s.Create(object{"return_url": shop.URL})
		p.open(o.CheckoutURL)
		p.follow(`[value="sandbox page"]`)
		p.follow("[value=pay]")
		p.follow("a.primary")
		s.Await("the customer is back", func() bool { return referrer.Load() != nil })
		assert.Empty(t, *referrer.Load())
		assert.Equal(t, api.OrderStatusPAID, s.Order(o.OrderNo).Status)
	})
	t.Run("notices a scanned payment whose callback is lost", func(t *testing.T) {
		p, o := newTab(t, browser), s.Create(object{"expires_in": 7 * 24 * 3600})
		p.open(o.CheckoutURL)
		p.MustEval(`() => { countdown.textContent = "" }`)
		p.shows("#countdown", "6 days 23 h")
		p.follow(`[value="custom qr"]`)
		p.shows("svg.qr path", "")
		_, _, err := s.Provider.Pay(apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+o.OrderNo)[0].AttemptNo)
		require.NoError(t, err)
		p.shows("h1", "Payment received")
		p.back()
		p.shows("h1", "Payment received")
	})
	t.Run("refunds once on a double click", func(t *testing.T) {
		p := operator(t, "support")
		o, page := paidOrder()
		p.open(page + "/refund")
		p.fill("[name=amount]", "10")
		p.MustElement("#form button").MustHover()
		p.Mouse.MustClick(proto.InputMouseButtonLeft).MustClick(proto.InputMouseButtonLeft)
		p.shows("#refunds", "10.00 CNY")
		assert.Equal(t, 1, s.Count("refunds WHERE order_no = ?", o.OrderNo))
	})
	t.Run("sends a test event", func(t *testing.T) {
		var arrived atomic.Int64
		shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
		defer shop.Close()
		_, err := webhook.AddReceiver(t.Context(), s.DB(), "books", shop.URL, []string{"dispute.won"})
		require.NoError(t, err)
		p := operator(t, "warehouse")
		p.open(base + "/console/webhooks")
		p.follow(`[aria-label="Send a test event to books"]`)
		p.send()
		p.shows("#receivers .test .badge", "Delivered")
		assert.EqualValues(t, 1, arrived.Load())
		p.follow("#receivers .button") // Nothing listens at the URL of the settings.
		p.send()
		p.shows("#receivers .test .badge", "Failed")
		p.shows("[role=alert]", "connection refused")
	})
	t.Run("tells the second of two operators what the first did", func(t *testing.T) {
		support, warehouse := operator(t, "support"), operator(t, "warehouse")
		o, page := paidOrder()
		support.open(page + "/refund")
		warehouse.open(page + "/ship")
		support.fill("[name=amount]", "60")
		support.send()
		support.openForm("refund")

		warehouse.fill("[name=tracking_no]", "T-1")
		warehouse.send()
		warehouse.shows("[role=alert] ins", "60.00 CNY")
		assert.Equal(t, api.OrderStatusPAID, s.Order(o.OrderNo).Status)
		warehouse.fitsAPhone("stale")
		warehouse.send()
		assert.Equal(t, "T-1", s.Order(o.OrderNo).TrackingNo)

		support.send()
		support.shows("[role=alert] ins", "Shipped")
		assert.Equal(t, 1, s.Count("refunds WHERE order_no = ?", o.OrderNo))
	})
	t.Run("holds, captures and releases", func(t *testing.T) { holdsInChromium(t, browser, s.Deployment, operator(t, "warehouse")) })
	t.Run("finds, ships, takes back and erases", func(t *testing.T) { afterTheSaleInChromium(t, browser, s.Deployment, operator(t, "support")) })
	t.Run("records a bank transfer", func(t *testing.T) { offlineInChromium(t, s.Deployment, operator(t, "support")) })
	t.Run("ships on delivery", func(t *testing.T) { onDeliveryInChromium(t, browser, s.Deployment, operator(t, "warehouse")) })
	t.Run("grants and spends credit", func(t *testing.T) { creditInChromium(t, browser, s.Deployment, operator(t, "support")) })
	t.Run("shows a script as text", func(t *testing.T) {
		p := operator(t, "support")
		for _, address := range []string{s.paid.CheckoutURL, base + "/console/orders/" + s.paid.OrderNo} {
			p.open(address)
			p.shows("main", hostile)
			assert.Empty(t, p.MustElements("main script"))
		}
	})
	t.Run("fits a phone", func(t *testing.T) {
		p, waiting, late := operator(t, "support"), s.Create(), s.Create()
		scan := apptest.Decode[api.Attempt](s.Post("/api/orders/"+waiting.OrderNo+"/attempts", object{"gateway": "sandbox", "method": "qr"}))
		s.Post("/api/orders/"+late.OrderNo+"/cancel", nil).Is(http.StatusOK)
		s.Pay(late)
		pages := map[string]string{
			"checkout":            s.Create().CheckoutURL,
			"checkout-confirming": waiting.CheckoutURL,
			"checkout-qr":         waiting.CheckoutURL + "?attempt=" + scan.AttemptNo,
			"checkout-paid":       s.paid.CheckoutURL,
			"checkout-mismatch":   s.unpaid.CheckoutURL,
			"checkout-late":       late.CheckoutURL,
			"error":               base + "/console/none",
		}
		for name, path := range s.pages {
			pages[name] = base + "/console" + path
		}
		for name, address := range pages {
			p.open(address)
			p.fitsAPhone(name)
		}
	})
	t.Run("while Redis is down", func(t *testing.T) { whileRedisIsDown(t, browser) })
	t.Run("while MySQL is down", func(t *testing.T) { whileMySQLIsDown(t, browser) })
	t.Run("locks the sixth try out", func(t *testing.T) {
		p := operator(t, "support")
		p.follow(".account button")
		for range 5 {
			p.signIn(base, "support", "not the password")
			p.shows("[role=alert]", "is wrong")
		}
		p.signIn(base, "support", password)
		p.shows("[role=alert]", "Too many failed sign-ins")
	})
}
