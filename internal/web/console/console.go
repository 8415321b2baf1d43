// Package console serves the pages on which staff and finance run the shop. Its forms go through
// the same flows as the API, each under a one-shot token.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"orderd/internal/auth"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/metrics"
	"orderd/internal/shop"
	"orderd/internal/shop/storm"
	"orderd/internal/web"
)

const home = "/console"

// Console is one instance's console.
type Console struct {
	*shop.Shop
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Health  func(context.Context) (metrics.Health, error)
	// Zone is where the days of the charts begin, and how times are shown and typed.
	Zone *time.Location
	// OnThrowaway runs play on a throwaway instance. It is set while the sandbox is on, and opens the playground.
	OnThrowaway func(ctx context.Context, play func(storm.Site) error) error

	templates templates
	storming  sync.Mutex
	downloads web.Downloads
}

// openPlayground leads straight to the playground's form, for those who may send it.
func (r *request) openPlayground() error {
	if !r.may(auth.Write) {
		return r.showPlayground()
	}
	return r.redirect(home + "/playground/fire?" + r.query().Encode())
}

// Mount adds the console's routes.
func (c *Console) Mount(e *echo.Echo) {
	c.templates = c.parseTemplates()
	c.downloads = web.NewDownloads(web.DownloadsMax, c.Log)
	toHome := func(ec echo.Context) error { return ec.Redirect(http.StatusFound, home) }
	e.GET("/", toHome)
	e.GET(home+"/", toHome)
	e.GET(home+"/sign-out", toHome)
	e.GET(signInPath, c.serve((*request).showSignIn))
	e.POST(signInPath, c.serve((*request).signIn))
	e.POST(home+"/sign-out", c.serveOperator(auth.Read, (*request).signOut))

	page := func(path string, show handler) { e.GET(home+path, c.serveOperator(auth.Read, show)) }
	// A form is shown on the page of its subject, at an address of its own. See form.go.
	form := func(path, name string, role auth.Role, act, show handler) {
		e.GET(home+path+"/"+name, c.serveOperator(role, opening(name, show)))
		e.POST(home+path+"/"+name, c.serveOperator(role, submission(name, act, show)))
	}
	page("", (*request).showOverview)
	page("/search", (*request).showSearch)
	page("/*", func(*request) error { return errs.New(errs.NotFound, "there is no such page") })

	page("/orders", (*request).showOrders)
	page("/orders.csv", (*request).downloadOrders)
	page("/orders/:order_no", (*request).showOrder)
	for name, act := range map[string]handler{
		"sync": (*request).syncOrder, "capture": (*request).captureOrder, "ship": (*request).shipOrder, "complete": (*request).completeOrder,
		"cancel": (*request).cancelOrder, "edit": (*request).editOrder, "note": (*request).addNote,
		"drop": (*request).dropUnits, "resend": (*request).resendParcel,
	} {
		form("/orders/:order_no", name, auth.Write, act, (*request).showOrder)
	}
	form("/orders/:order_no", "erase", auth.Admin, (*request).eraseCustomer, (*request).showOrder)
	form("/orders/:order_no", "tracking", auth.Write, (*request).correctTracking, (*request).showOrder)
	form("/orders/:order_no", "return", auth.Admin, (*request).returnUnits, (*request).showOrder)
	form("/orders/:order_no", "refund", auth.Admin, (*request).refundOrder, (*request).showOrder)
	form("/orders/:order_no", "payment", auth.Admin, (*request).recordPayment, (*request).showOrder)
	form("/orders/:order_no", "void", auth.Admin, (*request).voidPayment, (*request).showOrder)
	form("/orders/:order_no", "restock", auth.Write, (*request).restockParcel, (*request).showOrder)

	page("/credit", (*request).showCredit)
	form("/credit", "move", auth.Admin, (*request).moveCredit, (*request).showCredit)
	form("/credit", "transfer", auth.Admin, (*request).transferCredit, (*request).showCredit)

	page("/cases", (*request).showCases)
	page("/cases/:case_no", (*request).showCase)
	form("/cases/:case_no", "resolve", auth.Admin, (*request).resolveCase, (*request).showCase)
	form("/cases/:case_no", "refund", auth.Admin, (*request).refundCasePayment, (*request).showCase)

	page("/settlements", (*request).showSettlements)
	page("/settlements/:gateway/:date", (*request).showSettlement)
	form("/settlements", "run", auth.Admin, (*request).runSettlement, (*request).showSettlements)
	page("/ledger", (*request).showLedger)
	page("/ledger.csv", (*request).downloadLedger)

	page("/products", (*request).showProducts)
	page("/products/:sku", (*request).showProduct)
	form("/product", "create", auth.Write, (*request).createProduct, (*request).showProducts)
	form("/products/:sku", "edit", auth.Write, (*request).editProduct, (*request).showProduct)
	form("/products/:sku", "move", auth.Write, (*request).moveStock, (*request).showProduct)
	page("/sales", (*request).showSales)
	page("/sales/:sale_id", (*request).showSale)
	form("/sale", "create", auth.Write, (*request).createSale, (*request).showSales)
	form("/sales/:sale_id", "edit", auth.Write, (*request).editSale, (*request).showSale)
	form("/sales/:sale_id", "end", auth.Write, (*request).endSale, (*request).showSale)

	page("/webhooks", (*request).showWebhooks)
	form("/webhooks", "test", auth.Write, (*request).sendTestEvent, (*request).showWebhooks)
	form("/webhooks", "resend", auth.Write, (*request).resendEvent, (*request).showWebhooks)

	if c.OnThrowaway != nil {
		page("/playground", (*request).openPlayground)
		form("/playground", "fire", auth.Write, (*request).fire, (*request).showPlayground)
	}
}
