package checkout

import (
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/skip2/go-qrcode"

	"orderd/api"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/valid"
	"orderd/internal/web"
)

// A customer who opens the link later wants the receipt, not to be sent away.
const returnWithin = 5 * time.Minute

//go:embed page.html
var pageHTML string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(web.Funcs).Parse(pageHTML))
})

// state is which page the customer sees.
type state string

const (
	choosing  state = "choosing"
	scanning  state = "scanning"
	leaving   state = "leaving"
	closing   state = "closing" // the time is up, but a payment under way may still count
	paid      state = "paid"
	refunded  state = "refunded"
	expired   state = "expired"
	cancelled state = "cancelled"
	unknown   state = "unknown"
	broken    state = "broken"
)

type page struct {
	Text    *text
	State   state
	Order   order.Order
	Attempt api.Attempt // that the customer is scanning, or leaving for
	Ways    []way
	Problem string

	attempts []payment.Attempt // newest first
	now      time.Time
	ownURL   string
}

// settle decides the state. attemptNo names the QR code that the customer asked for, if any.
func (p *page) settle(attemptNo string) {
	p.Attempt = api.Attempt{}
	switch o := p.Order; {
	case o.Status == order.Refunded:
		p.State = refunded
	case o.CancelReason == order.Expired:
		p.State = expired
	case o.Status == order.Cancelled:
		p.State = cancelled
	case o.Status != order.Init:
		p.State = paid
	case !p.now.Before(o.ExpiresAt):
		p.State = closing
	default:
		p.State = choosing
		for _, a := range p.attempts {
			if a.AttemptNo == attemptNo && a.Live(p.now) && a.View().QRCode != "" {
				p.State, p.Attempt = scanning, a.View()
			}
		}
		if p.State == choosing && len(p.attempts) > 0 && p.attempts[0].Status == payment.AttemptFailed {
			p.Problem = p.Text.LastFailed
		}
	}
}

func (p *page) awaitsGateway() bool {
	return p.Order.Status == order.Init && slices.ContainsFunc(p.attempts, func(a payment.Attempt) bool { return a.Live(p.now) })
}

func (p *page) render(ec echo.Context, status int) error {
	ec.Response().Header().Set("Content-Language", p.Text.Tag)
	return web.Render(ec, status, pageTemplate(), p)
}

// leave sends the customer on by a page that refreshes. A redirect would count as part of the form,
// and the policy's form-action would have to allow every host that a gateway might pass through.
func (p *page) leave(ec echo.Context, a api.Attempt) error {
	p.State, p.Attempt = leaving, a
	ec.Response().Header().Set("Refresh", "0; url="+a.PayURL)
	if a.Gateway == "wechat" {
		// Its H5 page insists on seeing the merchant's domain. The link's path still stays here.
		ec.Response().Header().Set(echo.HeaderReferrerPolicy, "strict-origin")
	}
	return p.render(ec, http.StatusOK)
}

// Open reports whether the order can be paid on this page.
func (p *page) Open() bool { return p.State == choosing || p.State == scanning }

// Watched reports whether the page may change without the customer doing anything.
func (p *page) Watched() bool { return p.Open() || p.State == closing }

// Returning reports whether the page goes back to the shop by itself.
func (p *page) Returning() bool {
	return p.Order.Status == order.Paid && p.now.Sub(p.Order.UpdatedAt) < returnWithin && p.ShopURL() != ""
}

// ShopURL is the latest return_url that the shop gave an attempt, or else the one in the order's metadata.
func (p *page) ShopURL() string {
	for _, a := range p.attempts {
		if !strings.Contains(a.ReturnURL, p.Order.CheckoutToken) {
			return a.ReturnURL
		}
	}
	if address := p.Order.Metadata["return_url"]; valid.WebURL("", address) == nil && address != p.ownURL {
		return address
	}
	return ""
}

func (p *page) SecondsLeft() int64 { return int64(p.Order.ExpiresAt.Sub(p.now).Seconds()) }

func (p *page) Countdown() string {
	left := p.SecondsLeft()
	if left >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", left/3600, left/60%60, left%60)
	}
	return fmt.Sprintf("%02d:%02d", left/60, left%60)
}

// Line is the price of so many units. The order's total was checked, so it cannot overflow.
func (p *page) Line(unit, quantity int64) string { return web.Money(unit*quantity, p.Order.Currency) }

type qrDrawing struct {
	Size int
	Path string
}

// QR draws the attempt's code as an SVG path, one unit to a module.
func (p *page) QR() (qrDrawing, error) {
	code, err := qrcode.New(p.Attempt.QRCode, qrcode.Medium)
	if err != nil {
		return qrDrawing{}, fmt.Errorf("draw the QR code of %s: %w", p.Attempt.AttemptNo, err)
	}
	var path strings.Builder
	modules := code.Bitmap()
	for y, row := range modules {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return qrDrawing{len(modules), path.String()}, nil
}

// QRLink is where the code leads, if that is a web page, for a customer whose only device shows the code.
func (p *page) QRLink() string {
	if link := p.Attempt.QRCode; valid.WebURL("", link) == nil {
		return link
	}
	return ""
}
