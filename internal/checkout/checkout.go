// Package checkout serves the page on which a customer pays an order. Its link is its only key.
package checkout

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"

	"orderd/api"
	"orderd/internal/db"
	"orderd/internal/errs"
	"orderd/internal/limit"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/reply"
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
	Payments *payment.Service
	Redis    redis.UniversalClient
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
		ctx, cancel := reply.Context(ec)
		defer cancel()
		ec.Response().Header().Set(echo.HeaderReferrerPolicy, "no-referrer")
		p := &page{Text: chooseText(ec)}
		err := c.load(ctx, ec, p)
		if err == nil {
			err = handle(ctx, ec, p)
		}
		if err != nil && !ec.Response().Committed {
			code, failed := reply.Refusal(err).Code, &page{Text: p.Text, State: broken}
			if code == errs.NotFound {
				failed.State = unknown
			}
			_ = failed.render(ec, code.Status())
		}
		return err
	}
}

func (c *Checkout) load(ctx context.Context, ec echo.Context, p *page) error {
	d := c.Payments.DB
	o, err := order.Get(ctx, d, ec.Param("order_no"))
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(ec.Param("token")), []byte(o.CheckoutToken)) != 1 {
		return db.NotFound("order", o.OrderNo)
	}
	attempts, err := payment.ListAttempts(ctx, d, payment.Attempt{OrderNo: o.OrderNo}, db.Page{Limit: new(100)})
	p.Order, p.attempts, p.now, p.ownURL = o, attempts.Rows, d.Now(), c.Payments.Orders.CheckoutURL(o)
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
	gateway, method, _ := strings.Cut(ec.Request().PostFormValue("way"), " ")
	var a payment.Attempt
	var err error = errs.Invalid("the checkout page cannot show the method %.20q", method)
	if shown[payment.Method(method)] {
		a, _, err = c.Payments.StartAttempt(ctx, p.Order.OrderNo, api.NewAttempt{Gateway: gateway, Method: api.NewAttemptMethod(method), ClientIP: ec.RealIP()})
	}
	// Addresses are relative, so that a proxy may serve the page under a prefix.
	switch view := a.View(); {
	case errs.CodeOf(err) == errs.InvalidTransition:
		return ec.Redirect(http.StatusSeeOther, p.Order.CheckoutToken)
	case view.PayURL != "" && err == nil:
		return p.leave(ec, a)
	case view.QRCode != "" && err == nil:
		return ec.Redirect(http.StatusSeeOther, p.Order.CheckoutToken+"?attempt="+a.AttemptNo)
	case err == nil:
		err = errs.New(errs.GatewayError, "the %s gateway gave neither a page nor a QR code", gateway)
	}
	p.Ways, p.Problem = c.ways(ec, p), p.Text.CouldNotStart
	_ = p.render(ec, reply.Refusal(err).Code.Status())
	return err
}

func (c *Checkout) status(ctx context.Context, ec echo.Context, p *page) error {
	if p.awaitsGateway() {
		asking := limit.Window{Redis: c.Redis, Name: c.Payments.DB.ID + " checkout", Turns: 1, Length: syncEvery}
		// Without Redis or the gateway, the callback and the background polling remain.
		if turn, err := asking.Take(ctx, p.Order.OrderNo); err == nil && turn.Wait == 0 {
			brief, cancel := context.WithTimeout(ctx, syncTimeout)
			defer cancel()
			_, _ = c.Payments.Sync(brief, p.Order.OrderNo)
			if err := c.load(ctx, ec, p); err != nil {
				return err
			}
		}
	}
	return ec.JSON(http.StatusOK, map[string]state{"state": p.State})
}
