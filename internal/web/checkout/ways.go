package checkout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"orderd/internal/payment"
)

// shown are the methods that a web page can carry out.
var shown = map[payment.Method]bool{payment.MethodPage: true, payment.MethodWAP: true, payment.MethodQR: true}

// way is a button that starts an attempt.
type way struct {
	Value, Label string
}

// ways offers each gateway that takes the order: its page for this kind of device, and its QR code.
func (c *Checkout) ways(ec echo.Context, p *page) (ways []way) {
	pages := []payment.Method{payment.MethodPage}
	if strings.Contains(ec.Request().UserAgent(), "Mobi") {
		pages = []payment.Method{payment.MethodWAP, payment.MethodPage}
	}
	for _, name := range c.Payments.Callable() {
		gateway := c.Payments.Gateways[name]
		takes := func(method payment.Method) bool {
			return slices.Contains(gateway.Traits().Methods, method) && gateway.Accepts(payment.AttemptRequest{
				OrderNo: p.Order.OrderNo, Amount: p.Order.Amount, Currency: p.Order.Currency, Method: method, ClientIP: ec.RealIP(),
				CreatedAt: p.now, ExpiresAt: p.Order.ExpiresAt,
			}) == nil
		}
		offer := func(method payment.Method, label string) {
			if p.Attempt.Gateway != name || p.Attempt.Method != string(method) || p.State != scanning {
				ways = append(ways, way{name + " " + string(method), label})
			}
		}
		brand := p.Text.Gateways[name]
		payWith, scanWith := fmt.Sprintf(p.Text.PayWith, brand), fmt.Sprintf(p.Text.ScanWith, brand)
		if brand == "" {
			payWith, scanWith = p.Text.PayOnline, p.Text.ScanToPay
		}
		if i := slices.IndexFunc(pages, takes); i >= 0 {
			offer(pages[i], payWith)
		}
		if takes(payment.MethodQR) {
			offer(payment.MethodQR, scanWith)
		}
	}
	return ways
}

// ScanPrompt names the app that can read the code on show.
func (p *page) ScanPrompt() string {
	return fmt.Sprintf(p.Text.ScanPrompt, cmp.Or(p.Text.Scanners[p.Attempt.Gateway], p.Text.Phone))
}
