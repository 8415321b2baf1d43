package sandbox

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"strings"

	"orderd/internal/errs"
	"orderd/internal/money"
	"orderd/internal/payment"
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
	ends      payment.RemoteState
	callbacks int
	outcome   string
}

var actions = map[string]action{
	"pay":     {payment.RemotePaid, 1, "Paid. orderd acknowledged the callback."},
	"repeat":  {payment.RemotePaid, 5, "Paid. The callback was sent five times at once, and orderd acknowledged each."},
	"lose":    {payment.RemotePaid, 0, "Paid, and no callback was sent. orderd will find the payment when it next asks."},
	"decline": {payment.RemoteClosed, 1, "Declined. The order can be paid with a new attempt."},
}

var standing = map[payment.RemoteState]string{
	payment.RemotePending: "Waiting for payment: post action=pay, decline, repeat or lose.",
	payment.RemotePaid:    "This attempt is paid.",
	payment.RemoteClosed:  "This attempt was declined or closed, or has expired. It can no longer be paid.",
}

func (p *Provider) showPage(w http.ResponseWriter, r *http.Request) {
	c, err := p.find(r.Context(), r.PathValue("no"))
	p.render(w, r, c, standing[c.Status], err)
}

func (p *Provider) submitPage(w http.ResponseWriter, r *http.Request) {
	chosen, ok := actions[r.PostFormValue("action")]
	if !ok {
		p.render(w, r, charge{}, "", errs.Invalid("action must be pay, decline, repeat or lose"))
		return
	}
	c, err := p.end(r.Context(), r.PathValue("no"), chosen.ends)
	if err == nil && c.Status != chosen.ends {
		err = errs.New(errs.InvalidTransition, "%s", standing[c.Status])
	}
	if err == nil {
		if failure := p.notify(r.Context(), c, chosen.callbacks); failure != nil {
			chosen.outcome = fmt.Sprintf("%s The callback failed (%s); orderd will find out when it next asks.", standing[c.Status], failure)
		}
	}
	p.render(w, r, c, chosen.outcome, err)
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
	_ = pageTemplate.Execute(w, struct { // fails only if the browser has gone
		Charge          charge
		Amount, Outcome string
		Style           template.CSS
	}{c, money.Format(c.Amount, c.Currency), outcome, template.CSS(pageCSS)})
}
