package checkout

import (
	"fmt"
	"slices"

	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/web"
)

// The pages of an order whose money is held first and captured later.
const (
	held      state = "held"
	capturing state = "capturing"
	releasing state = "releasing"
	released  state = "released"
	lapsed    state = "lapsed"
)

// holdText is what the page says about holds, in one language.
type holdText struct {
	OnlyHeld, Until                      string // Until takes a time.
	Held, Capturing, Releasing, Released string
}

// withHolds corrects a state for money that is held or was held, which is no charge and so has no standing.
func withHolds(s state, o order.Order, attempts []payment.Attempt) state {
	isCapturing := func(a payment.Attempt) bool { return a.Status == payment.AttemptCapturing }
	wasHeld := func(a payment.Attempt) bool { return a.HoldNo != "" }
	switch {
	case o.Status == order.Authorized && slices.ContainsFunc(attempts, isCapturing):
		return capturing
	case o.Status == order.Authorized:
		return held
	case s != expired && s != cancelled:
		return s
	case slices.ContainsFunc(attempts, payment.Attempt.Holds):
		return releasing
	case s == expired && o.AuthorizationExpiresAt != nil:
		return lapsed
	case slices.ContainsFunc(attempts, wasHeld):
		return released
	default:
		return s
	}
}

// mayHold reports whether a gateway can be offered, as far as the order's terms go.
func (c *Checkout) mayHold(o order.Order, gateway string) bool {
	return o.PaymentTerms != order.Authorize || slices.Contains(c.Holders(), gateway)
}

// HoldNote tells the customer what happens next to money that is held, or is about to be.
func (p *page) HoldNote() string {
	switch {
	case p.State == held:
		return fmt.Sprintf(p.Text.Hold.Until, p.Order.AuthorizationExpiresAt.UTC().Format("2006-01-02 15:04 UTC"))
	case p.Asking() && p.Order.PaymentTerms == order.Authorize:
		return p.Text.Hold.OnlyHeld
	default:
		return ""
	}
}

// HoldLines says what has become of each hold. A customer who sees two on a card statement finds both here.
func (p *page) HoldLines() (lines []line) {
	add := func(label string, amount int64) {
		if amount > 0 {
			lines = append(lines, line{Label: label, Amount: web.Money(amount, p.Order.Currency)})
		}
	}
	words := p.Text.Hold
	if p.Order.PaymentTerms == order.Authorize && p.Order.IsPaid() && p.Order.AmountPaid < p.Order.Amount {
		add(p.Text.Charged, p.Order.AmountPaid-p.Order.CreditAmount)
		add(words.Released, p.Order.Amount-p.Order.AmountPaid)
	}
	for _, a := range p.attempts {
		switch {
		case a.Holds() && a.ClosingAt != nil:
			add(words.Releasing, a.Amount)
		case a.Status == payment.AttemptCapturing:
			add(words.Held, a.Amount)
			add(words.Capturing, a.CaptureAmount)
		case a.Status == payment.AttemptAuthorized:
			add(words.Held, a.Amount)
		case a.Status == payment.AttemptClosed && a.HoldNo != "":
			add(words.Released, a.Amount)
		}
	}
	return lines
}
