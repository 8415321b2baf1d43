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
	"orderd/internal/platform/errs"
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

type page struct {
	Text    *text
	Seller  Seller
	State   state
	Order   order.Order
	Account account
	Parcels []parcel
	Attempt api.Attempt // This is the one that the customer is scanning, or leaving for.
	Ways    []way
	// WaysElsewhere is set if another browser would have more ways to pay.
	WaysElsewhere bool
	// JustAsked is set if the gateways have this moment said what they know.
	JustAsked bool

	attempts   []payment.Attempt // The oldest is first.
	notStarted error             // This is why the attempt that was just asked for did not start.
	now        time.Time
	heldAt     time.Time
}

// showQRCode turns to the code of the attempt that the customer asked for, if it can still be paid.
func (p *page) showQRCode(attemptNo string) {
	p.Attempt = api.Attempt{}
	if p.State != choosing && p.State != confirming {
		return
	}
	for _, a := range p.attempts {
		if a.AttemptNo == attemptNo && a.Live(p.now) && a.View().QRCode != "" {
			p.State = scanning
			p.Attempt = a.View()
		}
	}
}

// Problem says what went wrong with the customer's last try, if anything did.
func (p *page) Problem() string {
	switch {
	case errs.CodeOf(p.notStarted) == errs.GatewayRefused:
		return p.Text.WayRefused
	case p.notStarted != nil:
		return p.Text.CouldNotStart
	case p.State != choosing || !declined(p.attempts):
		return ""
	case slices.ContainsFunc(p.attempts, mayBePaid):
		return p.Text.LastFailedBesideAnother
	default:
		return p.Text.LastFailed
	}
}

func (p *page) render(ec echo.Context, status int) error {
	ec.Response().Header().Set("Content-Language", p.Text.Tag)
	return web.Render(ec, status, pageTemplate(), p)
}

// leave sends the customer on by a page that refreshes. A redirect would count as part of the form,
// and the policy's form-action would have to allow every host that a gateway might pass through.
func (p *page) leave(ec echo.Context, a api.Attempt) error {
	p.State = leaving
	p.Attempt = a
	ec.Response().Header().Set("Refresh", "0; url="+a.PayURL)
	if a.Gateway == "wechat" {
		// Its H5 page insists on seeing the merchant's domain. The link's path still stays here.
		ec.Response().Header().Set(echo.HeaderReferrerPolicy, "strict-origin")
	}
	return p.render(ec, http.StatusOK)
}

// Asking reports whether the page leads with the amount due.
func (p *page) Asking() bool { return p.State == choosing || p.State == scanning }

// Cautious reports whether the order can be paid, but the customer may have sent money for it already.
func (p *page) Cautious() bool { return p.State == confirming || p.State == mismatched }

// Open reports whether the order can be paid on this page.
func (p *page) Open() bool { return p.Asking() || p.Cautious() }

// Watched reports whether the page may soon change without the customer doing anything.
func (p *page) Watched() bool {
	return p.Open() || slices.Contains([]state{closing, endedUnsure, held, capturing, releasing, broken}, p.State)
}

// Size names how much room the order's total needs, so that no amount is broken across lines.
func (p *page) Size() string {
	switch length := len(web.Money(p.Order.Amount, p.Order.Currency)); {
	case length > 18:
		return "huge"
	case length > 13:
		return "large"
	default:
		return ""
	}
}

// Mark names the picture above the heading.
func (p *page) Mark() mark { return marks[p.State] }

// Ending says how an order ended unpaid, where the heading is about money instead.
func (p *page) Ending() string {
	if p.Order.Status != order.Cancelled || p.State == expired || p.State == cancelled {
		return ""
	}
	if p.Order.AuthorizationExpiresAt != nil {
		return p.Text.Says(cancelled).Heading // Its customer did pay in time, so it has not expired for them.
	}
	return p.Text.Says(stateOf(stageOf(p.Order, p.now), nothing)).Heading
}

// Returning reports whether the page goes back to the shop by itself. It stays if it has more to say
// than that the order is paid.
func (p *page) Returning() bool {
	if p.State == held {
		return p.now.Sub(p.heldAt) < returnWithin && len(p.Account.Unapplied) == 0 && p.ShopURL() != ""
	}
	if p.State != paid && p.State != free {
		return false
	}
	paidLast := p.Order.Status == order.Paid || p.Order.PaymentTerms == order.OnDelivery // That may have shipped before.
	justPaid := paidLast && p.now.Sub(api.OrZero(p.Order.PaidAt)) < returnWithin
	// The customer is not here for a capture, and one who opens the link afterwards wants the receipt.
	return justPaid && p.Order.AuthorizationExpiresAt == nil && len(p.Account.Unapplied) == 0 && p.ShopURL() != ""
}

// ShopURL is the latest return_url that the shop gave an attempt, or else the order's. It is never one
// that a customer chose, since the link to this page can be passed on to someone who trusts the shop.
func (p *page) ShopURL() string {
	for _, a := range slices.Backward(p.attempts) {
		if !a.ReturnByCustomer && !strings.Contains(a.ReturnURL, p.Order.CheckoutToken) {
			return a.ReturnURL
		}
	}
	return p.Order.ReturnURL
}

// SecondsLeft is how long the order can still be paid.
func (p *page) SecondsLeft() int64 { return int64(p.Order.ExpiresAt.Sub(p.now).Seconds()) }

// Countdown shows the time left in its two largest units. The page's script carries it on.
func (p *page) Countdown() string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch left := p.SecondsLeft(); {
	case left >= 2*day:
		return fmt.Sprintf(p.Text.DaysLeft, left/day, left%day/hour)
	case left >= hour:
		return fmt.Sprintf(p.Text.HoursLeft, left/hour, left%hour/minute)
	default:
		return fmt.Sprintf("%02d:%02d", left/minute, left%minute)
	}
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
