package checkout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/gateway"
	"orderd/internal/payment"
)

// shown are the methods that a web page can carry out.
var shown = map[payment.Method]bool{payment.MethodPage: true, payment.MethodWAP: true, payment.MethodQR: true}

// way is a button that starts an attempt.
type way struct {
	Value, Label string
}

// inWeChat reports whether the page is open in WeChat's own browser.
func inWeChat(ec echo.Context) bool {
	return strings.Contains(ec.Request().UserAgent(), "MicroMessenger")
}

// worksInWeChat is false for WeChat Pay's H5 page, which refuses to open there, for Alipay, which
// WeChat blocks, and for a QR code, which a phone cannot scan from its own screen.
func worksInWeChat(gateway string, method payment.Method) bool {
	return gateway != "wechat" && gateway != "alipay" && method != payment.MethodQR
}

// offerWays gives the page a button for each way to pay that works in this browser.
func (c *Checkout) offerWays(ec echo.Context, p *page) {
	if !p.Open() {
		return
	}
	for _, gateway := range c.Callable() {
		if !c.mayHold(p.Order, gateway) {
			continue
		}
		for _, method := range c.methodsOf(ec, p, gateway) {
			switch {
			case inWeChat(ec) && !worksInWeChat(gateway, method):
				p.WaysElsewhere = true
			case p.Attempt.Gateway == gateway && p.Attempt.Method == string(method):
				// Its code is on show.
			default:
				p.Ways = append(p.Ways, way{Value: gateway + " " + string(method), Label: p.Text.wayLabel(gateway, method)})
			}
		}
	}
}

// methodsOf returns a gateway's page for this kind of device, and its QR code, if they take the order.
func (c *Checkout) methodsOf(ec echo.Context, p *page, name string) (methods []payment.Method) {
	provider := c.Gateways[name]
	takes := func(method payment.Method) bool {
		if !slices.Contains(provider.Traits().Methods, method) {
			return false
		}
		refusal := provider.Accepts(gateway.AttemptRequest{
			OrderNo:   p.Order.OrderNo,
			Amount:    p.Order.AmountOutstanding,
			Currency:  p.Order.Currency,
			Method:    method,
			ClientIP:  ec.RealIP(),
			CreatedAt: p.now,
			ExpiresAt: p.Order.AttemptExpiry(p.now),
		})
		return refusal == nil
	}

	onPhone := strings.Contains(ec.Request().UserAgent(), "Mobi") || inWeChat(ec)
	if onPhone && takes(payment.MethodWAP) {
		methods = append(methods, payment.MethodWAP)
	} else if takes(payment.MethodPage) {
		methods = append(methods, payment.MethodPage)
	}
	if takes(payment.MethodQR) {
		methods = append(methods, payment.MethodQR)
	}
	return methods
}

func (t *text) wayLabel(gateway string, method payment.Method) string {
	brand, known := t.Gateways[gateway]
	switch {
	case known && method == payment.MethodQR:
		return fmt.Sprintf(t.ScanWith, brand)
	case known:
		return fmt.Sprintf(t.PayWith, brand)
	case method == payment.MethodQR:
		return t.ScanToPay
	default:
		return t.PayOnline
	}
}

// ScanPrompt names the app that can read the code on show.
func (p *page) ScanPrompt() string {
	return fmt.Sprintf(p.Text.ScanPrompt, cmp.Or(p.Text.Scanners[p.Attempt.Gateway], p.Text.Phone))
}
