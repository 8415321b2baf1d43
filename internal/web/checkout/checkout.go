// Package checkout serves the page on which a customer pays an order. Its link is its only key.
package checkout

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/limit"
	"orderd/internal/shop"
	"orderd/internal/web"
)

const (
	route        = "/checkout/:order_no/:token"
	formBytesMax = 4 << 10
	// While a customer waits, the gateway is asked this often, in case its callback is lost.
	syncEvery   = 10 * time.Second
	syncTimeout = 3 * time.Second
)

// Checkout is one instance's checkout page.
type Checkout struct {
	*shop.Shop
	Redis redis.UniversalClient
}

// Mount adds the page's routes.
func (c *Checkout) Mount(e *echo.Echo) {
	e.GET(route, c.serve(c.show))
	e.POST(route, c.serve(c.start))
	e.GET(route+"/status", c.serve(c.status))
}

type handler func(context.Context, echo.Context, *page) error

func (c *Checkout) serve(handle handler) echo.HandlerFunc {
	return func(ec echo.Context) error {
		ctx, cancel := web.Context(ec)
		defer cancel()
		ec.Response().Header().Set(echo.HeaderReferrerPolicy, "no-referrer")
		p := &page{Text: chooseText(ec)}
		err := c.load(ctx, ec, p)
		if err == nil {
			err = handle(ctx, ec, p)
		}
		if err != nil && !ec.Response().Committed {
			code, failed := web.Refusal(err).Code, &page{Text: p.Text, State: broken}
			if code == errs.NotFound {
				failed.State = unknown
			}
			_ = failed.render(ec, code.Status())
		}
		return err
	}
}

func (c *Checkout) load(ctx context.Context, ec echo.Context, p *page) error {
	d := c.DB
	o, err := order.Get(ctx, d, ec.Param("order_no"))
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(ec.Param("token")), []byte(o.CheckoutToken)) != 1 {
		return db.NotFound("order", o.OrderNo)
	}
	attempts, err := payment.ListAttempts(ctx, d, payment.Attempt{OrderNo: o.OrderNo}, db.Page{Limit: new(100)})
	p.Order, p.attempts, p.now, p.ownURL = o, attempts.Rows, d.Now(), c.Orders.CheckoutURL(o)
	p.settle(ec.QueryParam("attempt"))
	return err
}

func (c *Checkout) show(_ context.Context, ec echo.Context, p *page) error {
	p.Ways = c.ways(ec, p)
	return p.render(ec, http.StatusOK)
}

// start needs no form token: an order has one live attempt for each way to pay, however often it is asked.
func (c *Checkout) start(ctx context.Context, ec echo.Context, p *page) error {
	ec.Request().Body = http.MaxBytesReader(ec.Response(), ec.Request().Body, formBytesMax)
	a, err := c.startAttempt(ctx, ec, p.Order.OrderNo)

	// Addresses are relative, so that a proxy may serve the page under a prefix.
	switch {
	case errs.CodeOf(err) == errs.InvalidTransition:
		return ec.Redirect(http.StatusSeeOther, p.Order.CheckoutToken)
	case a.PayURL != "":
		return p.leave(ec, a)
	case a.QRCode != "":
		return ec.Redirect(http.StatusSeeOther, p.Order.CheckoutToken+"?attempt="+a.AttemptNo)
	case err == nil:
		err = errs.New(errs.GatewayError, "the %s gateway gave neither a page nor a QR code", a.Gateway)
	}
	p.Ways, p.Problem = c.ways(ec, p), p.Text.CouldNotStart
	_ = p.render(ec, web.Refusal(err).Code.Status())
	return err
}

func (c *Checkout) startAttempt(ctx context.Context, ec echo.Context, orderNo string) (api.Attempt, error) {
	gateway, method, _ := strings.Cut(ec.Request().PostFormValue("way"), " ")
	if !shown[payment.Method(method)] {
		return api.Attempt{}, errs.Invalid("the checkout page cannot show the method %.20q", method)
	}
	wanted := api.NewAttempt{Gateway: gateway, Method: api.NewAttemptMethod(method), ClientIP: ec.RealIP()}
	answer, err := c.StartAttempt(ctx, shop.Request{}, orderNo, wanted)
	if err != nil {
		return api.Attempt{}, err
	}
	var a api.Attempt
	err = json.Unmarshal(answer.Body, &a)
	return a, err
}

func (c *Checkout) status(ctx context.Context, ec echo.Context, p *page) error {
	if p.awaitsGateway() {
		asking := limit.Window{Redis: c.Redis, Name: c.DB.ID + " checkout", Turns: 1, Length: syncEvery}
		// Without Redis or the gateway, the callback and the background polling remain.
		if turn, err := asking.Take(ctx, p.Order.OrderNo); err == nil && turn.Wait == 0 {
			brief, cancel := context.WithTimeout(ctx, syncTimeout)
			defer cancel()
			_, _ = c.SyncOrder(brief, shop.Request{}, p.Order.OrderNo)
			if err := c.load(ctx, ec, p); err != nil {
				return err
			}
		}
	}
	return ec.JSON(http.StatusOK, map[string]state{"state": p.State})
}
