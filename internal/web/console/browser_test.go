package console_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/auth"
	"orderd/internal/platform/testenv"
)

func startChromium(t *testing.T) *rod.Browser {
	chromium := launcher.New().Bin(testenv.Program(t, "chromium")).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-background-networking").Set("disable-component-update").
		Set("disable-sync").Set("no-proxy-server").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	address, err := chromium.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(address)
	require.NoError(t, browser.Connect())
	return browser
}

// TestInChromium covers the checkout page too, so that one browser and one shop serve all.
func TestInChromium(t *testing.T) {
	browser, s := startChromium(t), startBusyShop(t)
	base := s.App().URL()
	addOperator(t, s.Deployment, "support", auth.Admin)
	tab := browser.MustPage()
	run := func(name string, steps func(*testing.T, *rod.Page)) {
		t.Run(name, func(t *testing.T) {
			steps(t, tab.Timeout(2*time.Minute).WithPanic(func(failure any) { t.Fatal(failure) }))
		})
	}
	click := func(p *rod.Page, selector string) {
		loaded := p.WaitNavigation(proto.PageLifecycleEventNameLoad)
		p.MustElement(selector).MustClick()
		loaded()
	}
	signIn := func(p *rod.Page, typed string) {
		p.MustNavigate(base + "/console/sign-in").MustWaitLoad()
		p.MustElement("[name=name]").MustInput("support")
		p.MustElement("[name=password]").MustInput(typed)
		click(p, "button")
	}

	run("pays an order and returns to the shop", func(t *testing.T, p *rod.Page) {
		var referrer atomic.Pointer[string]
		shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { referrer.CompareAndSwap(nil, new(r.Referer())) }))
		defer shop.Close()
		o := s.Create(object{"metadata": object{"return_url": shop.URL}})
		p.MustNavigate(o.CheckoutURL).MustWaitLoad().MustElement(`[value="sandbox page"]`).MustClick()
		p.MustElement("[value=pay]")
		click(p, "[value=pay]")
		p.MustElement("a.primary").MustClick()
		s.Await("the customer is back", func() bool { return referrer.Load() != nil })
		assert.Empty(t, *referrer.Load())
		assert.Equal(t, api.OrderStatusPAID, s.Order(o.OrderNo).Status)
	})
	run("notices a scanned payment whose callback is lost", func(t *testing.T, p *rod.Page) {
		o := s.Create()
		p.MustNavigate(o.CheckoutURL).MustWaitLoad().MustElement(`[value="custom qr"]`).MustClick()
		p.MustElement("svg.qr path")
		_, _, err := s.Provider.Pay(apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+o.OrderNo)[0].AttemptNo)
		require.NoError(t, err)
		p.MustElementR("h1", "Payment received")
	})
	run("refunds once on a double click", func(t *testing.T, p *rod.Page) {
		signIn(p, password)
		o := s.Create()
		s.Pay(o)
		p.MustNavigate(base + "/console/orders/" + o.OrderNo).MustWaitLoad().MustElement("#refund summary").MustClick()
		p.MustElement("[name=amount]").MustSelectAllText().MustInput("10")
		p.MustElement("#refund button").MustHover()
		p.Mouse.MustClick(proto.InputMouseButtonLeft).MustClick(proto.InputMouseButtonLeft)
		assert.Len(t, p.MustElement("#refunds").MustElements("li"), 1)
		assert.Equal(t, 1, s.Count("refunds WHERE order_no = ?", o.OrderNo))
	})
	run("shows a script as text", func(t *testing.T, p *rod.Page) {
		for _, address := range []string{s.paid.CheckoutURL, base + "/console/orders/" + s.paid.OrderNo} {
			assert.Contains(t, p.MustNavigate(address).MustWaitLoad().MustElement("main").MustText(), hostile)
			assert.Empty(t, p.MustElements("main script"))
		}
	})
	// With ORDERD_TEST_SCREENSHOTS naming a folder, every page is also drawn there.
	run("fits a phone", func(t *testing.T, p *rod.Page) {
		scan := apptest.Decode[api.Attempt](s.Post("/api/orders/"+s.unpaid.OrderNo+"/attempts", object{"gateway": "sandbox", "method": "qr"}))
		pages := map[string]string{
			"checkout": s.unpaid.CheckoutURL, "checkout-paid": s.paid.CheckoutURL, "checkout-qr": s.unpaid.CheckoutURL + "?attempt=" + scan.AttemptNo,
			"error": base + "/console/none",
		}
		for name, path := range s.pages {
			pages[name] = base + "/console" + path
		}
		for name, address := range pages {
			p.MustSetViewport(375, 700, 1, false).MustNavigate(address).MustWaitLoad()
			assert.LessOrEqual(t, p.MustEval("() => document.documentElement.scrollWidth").Int(), 375, name)
			if folder := os.Getenv("ORDERD_TEST_SCREENSHOTS"); folder != "" {
				p.MustScreenshotFullPage(filepath.Join(folder, "narrow-"+name+".png"))
				p.MustSetViewport(1280, 800, 1, false).MustScreenshot(filepath.Join(folder, "wide-"+name+".png"))
			}
		}
	})
	run("locks the sixth try out", func(t *testing.T, p *rod.Page) {
		p.MustNavigate(base + "/console").MustWaitLoad()
		click(p, ".account button")
		for range 5 {
			signIn(p, "not the password")
			assert.Contains(t, p.MustElement("[role=alert]").MustText(), "is wrong")
		}
		signIn(p, password)
		assert.Contains(t, p.MustElement("[role=alert]").MustText(), "Too many failed sign-ins")
	})
}
