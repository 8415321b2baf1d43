// Package checkout serves the page on which a customer pays an order. Its link is its only key.
package checkout

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"

	"orderd/api"
	"orderd/internal/auth"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/shop"
	"orderd/internal/web"
)

const (
	route        = "/checkout/:order_no/:token"
	formBytesMax = 4 << 10
)

// Checkout is one instance's checkout page.
type Checkout struct {
	*shop.Shop
	Redis  redis.UniversalClient
	Seller Seller
}

// Seller says whom the customer is paying, and where to turn for help. Either may be empty.
type Seller struct{ Name, SupportURL string }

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

		p := &page{Text: chooseText(ec), Seller: c.Seller}
		if err := c.load(ctx, ec, p); err != nil {
			return showFailure(ec, p, err)
		}
		if err := handle(ctx, ec, p); err != nil {
			return showFailure(ec, p, err)
		}
		return nil
	}
}

// showFailure answers with a page that says nothing of the order, and returns the error for the log.
func showFailure(ec echo.Context, p *page, err error) error {
	if ec.Response().Committed {
		return err
	}
	failed := &page{Text: p.Text, Seller: p.Seller, State: broken}
	code := web.Refusal(err).Code
	if code == errs.NotFound {
		failed.State = unknown
	}
	_ = failed.render(ec, code.Status())
	return err
}

// load reads all that the page shows, and decides its state.
func (c *Checkout) load(ctx context.Context, ec echo.Context, p *page) error {
	r, err := c.LoadOrder(ctx, auth.Caller{}, ec.Param("order_no"))
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(ec.Param("token")), []byte(r.CheckoutToken)) != 1 {
		return db.NotFound("order", r.OrderNo)
	}
	if r.Status == order.Authorized {
		if p.heldAt, err = readHeldAt(ctx, c.DB, r.OrderNo); err != nil {
			return err
		}
	}

	p.Order = r
	p.attempts = r.Attempts
	p.now = c.DB.Now()
	p.Parcels = parcelsOf(r, p.Text)
	at := stageOf(p.Order, p.now)
	p.Account = accountOf(r, at)
	p.State = withHolds(stateOf(at, p.Account.standing(p.Order)), p.Order, p.attempts)
	if !inWeChat(ec) {
		p.showQRCode(ec.QueryParam("attempt"))
	}
	return nil
}

func (c *Checkout) show(ctx context.Context, ec echo.Context, p *page) error {
	// A customer often comes back from the gateway before its callback does.
	if err := c.askGateways(ctx, ec, p, onVisit); err != nil {
		return err
	}
	c.offerWays(ec, p)
	return p.render(ec, http.StatusOK)
}

// start needs no form token: an order has one live attempt for each way to pay, however often it is asked.
func (c *Checkout) start(ctx context.Context, ec echo.Context, p *page) error {
	ec.Request().Body = http.MaxBytesReader(ec.Response(), ec.Request().Body, formBytesMax)
	// The button may be on a page from before the customer paid.
	if err := c.askGateways(ctx, ec, p, onVisit); err != nil {
		return err
	}
	// Addresses are relative, so that a proxy may serve the page under a prefix.
	here := p.Order.CheckoutToken
	if !p.Open() {
		return ec.Redirect(http.StatusSeeOther, here)
	}
	a, err := c.startAttempt(ctx, ec, p.Order.OrderNo)
	switch {
	case errs.CodeOf(err) == errs.InvalidTransition:
		return ec.Redirect(http.StatusSeeOther, here)
	case err != nil:
		return c.showNotStarted(ec, p, err)
	case a.PayURL != "":
		return p.leave(ec, a)
	case a.QRCode != "":
		return ec.Redirect(http.StatusSeeOther, here+"?attempt="+a.AttemptNo)
	default:
		return c.showNotStarted(ec, p, errs.New(errs.GatewayError, "the %s gateway gave neither a page nor a QR code", a.Gateway))
	}
}

// showNotStarted offers the ways to pay again, and returns the error for the log.
func (c *Checkout) showNotStarted(ec echo.Context, p *page, err error) error {
	p.notStarted = err
	c.offerWays(ec, p)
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

// status tells the page's script whether to load the page again.
func (c *Checkout) status(ctx context.Context, ec echo.Context, p *page) error {
	if err := c.askGateways(ctx, ec, p, onPoll); err != nil {
		return err
	}
	return ec.JSON(http.StatusOK, struct {
		State state `json:"state"`
		Due   int64 `json:"due,omitzero"`
	}{p.State, p.Order.AmountOutstanding})
}
