package sandbox

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"orderd/internal/gateway"
	"orderd/internal/money"
	"orderd/internal/platform/errs"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = template.Must(template.New("page").Parse(pageHTML))
	styleHash    = sha256.Sum256([]byte(pageCSS))
	pagePolicy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// action is a button of the pay page.
type action struct {
	step      step
	leadsTo   []gateway.RemoteState
	callbacks int
	outcome   string
}

var (
	paidOrHeld = []gateway.RemoteState{gateway.RemotePaid, gateway.RemoteAuthorized}
	paid       = []gateway.RemoteState{gateway.RemotePaid}
	closed     = []gateway.RemoteState{gateway.RemoteClosed}
)

var actions = map[string]action{
	"pay":     {step: pay, leadsTo: paidOrHeld, callbacks: 1, outcome: "%s. orderd acknowledged the callback."},
	"repeat":  {step: pay, leadsTo: paidOrHeld, callbacks: 5, outcome: "%s. The callback was sent five times at once, and orderd acknowledged each."},
	"lose":    {step: pay, leadsTo: paidOrHeld, callbacks: 0, outcome: "%s, and no callback was sent. orderd will find the payment when it next asks."},
	"decline": {step: decline, leadsTo: closed, callbacks: 1, outcome: "%s. The order can be paid with a new attempt."},
	"capture": {step: captureAll, leadsTo: paid, callbacks: 1, outcome: "%s, as if in the gateway's dashboard. orderd acknowledged the callback."},
	"lapse":   {step: release, leadsTo: closed, callbacks: 1, outcome: "%s. orderd acknowledged the callback."},
}

// result is the word that begins an action's outcome.
func (c charge) result() string {
	wasHeld := c.HoldExpiresAt != nil
	switch {
	case c.Status == gateway.RemoteAuthorized:
		return "Held"
	case c.Status == gateway.RemotePaid && wasHeld:
		return "Captured"
	case c.Status == gateway.RemotePaid:
		return "Paid"
	case wasHeld:
		return "Released"
	default:
		return "Declined"
	}
}

// pageData is what page.html shows.
type pageData struct {
	Charge  charge
	Amount  string
	Outcome string
	Style   template.CSS
}

var statusText = map[gateway.RemoteState]string{
	gateway.RemotePending:    "Waiting for payment: post action=pay, decline, repeat or lose.",
	gateway.RemoteAuthorized: "The money is held until the shop captures or releases it.",
	gateway.RemotePaid:       "This attempt is paid.",
	gateway.RemoteClosed:     "This attempt was declined or closed, or has expired. It can no longer be paid.",
}

func (p *Provider) showPage(w http.ResponseWriter, r *http.Request) {
	c, err := p.find(r.Context(), r.PathValue("no"))
	p.render(w, r, c, statusText[c.Status], err)
}

func (p *Provider) submitPage(w http.ResponseWriter, r *http.Request) {
	c, outcome, err := p.press(r.Context(), r.PathValue("no"), r.PostFormValue("action"))
	p.render(w, r, c, outcome, err)
}

// press does what a button of the pay page says, and returns the sentence that the customer is shown.
func (p *Provider) press(ctx context.Context, attemptNo, button string) (c charge, outcome string, err error) {
	chosen, ok := actions[button]
	if !ok {
		return c, "", errs.Invalid("action must be pay, decline, repeat or lose, or for a hold capture or lapse")
	}
	c, err = p.change(ctx, attemptNo, chosen.step)
	if err != nil {
		return c, "", err
	}
	if !slices.Contains(chosen.leadsTo, c.Status) {
		return c, "", errs.New(errs.InvalidTransition, "%s", statusText[c.Status])
	}
	if err := p.notify(ctx, c, chosen.callbacks); err != nil {
		return c, fmt.Sprintf("%s The callback failed (%s); orderd will find out when it next asks.", statusText[c.Status], err), nil
	}
	return c, fmt.Sprintf(chosen.outcome, c.result()), nil
}

// render answers a form sent by a script with one line of text, and everything else with the page.
func (p *Provider) render(w http.ResponseWriter, r *http.Request, c charge, outcome string, err error) {
	status := http.StatusOK
	if err != nil {
		status, outcome = p.explain(err)
	}
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", pagePolicy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	if r.Method == http.MethodPost && !strings.Contains(r.Header.Get("Accept"), "text/html") {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(status)
		_, _ = fmt.Fprintln(w, outcome)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	data := pageData{Charge: c, Amount: money.Format(c.Amount, c.Currency), Outcome: outcome, Style: template.CSS(pageCSS)}
	_ = pageTemplate.Execute(w, data) // This fails only if the browser has gone.
}
