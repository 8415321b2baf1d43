package custom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/errs"
)

// checkoutBytesMax bounds what a provider may have orderd store and hand to a customer.
const checkoutBytesMax = 64 << 10

// Attempt is the body of PUT /attempts/{attempt_no}.
type Attempt struct {
	OrderNo     string         `json:"order_no"`
	Amount      int64          `json:"amount"`
	Currency    string         `json:"currency"`
	Method      payment.Method `json:"method"`
	ExpiresAt   time.Time      `json:"expires_at"`
	ReturnURL   string         `json:"return_url"`
	CallbackURL string         `json:"callback_url"`
	PayerID     string         `json:"payer_id,omitempty"`
	ClientIP    string         `json:"client_ip,omitempty"`
	Capture     string         `json:"capture,omitempty"`
}

// Accepts implements gateway.Gateway. Only the provider knows which amounts and currencies it takes.
func (g *Gateway) Accepts(gateway.AttemptRequest) error {
	if g.url == "" {
		return errs.Invalid("gateway %s only sends callbacks: set ORDERD_CUSTOM_GATEWAY_URL to start attempts", g.name)
	}
	return nil
}

// Create implements gateway.Gateway.
func (g *Gateway) Create(ctx context.Context, a gateway.AttemptRequest) (payment.Checkout, error) {
	wanted := Attempt{
		OrderNo:     a.OrderNo,
		Amount:      a.Amount,
		Currency:    a.Currency,
		Method:      a.Method,
		ExpiresAt:   a.ExpiresAt.UTC(),
		ReturnURL:   wire.ASCII(a.ReturnURL),
		CallbackURL: a.CallbackURL,
		PayerID:     a.PayerID,
		ClientIP:    a.ClientIP,
	}
	if a.Hold {
		wanted.Capture = ManualCapture
	}
	body, err := json.Marshal(wanted)
	if err != nil {
		return payment.Checkout{}, err
	}
	answer, err := g.call(ctx, http.MethodPut, attemptPath(a), body)
	if refusal, ok := errors.AsType[*httpError](err); ok && refusal.definite() {
		return payment.Checkout{}, &payment.Rejection{Reason: refusal.Error()}
	}
	if err != nil {
		return payment.Checkout{}, g.failure("create the attempt", err)
	}
	checkout := readCheckout(answer)
	if answer.err != nil {
		return payment.Checkout{}, g.failure("read the new attempt", answer.err)
	}
	return checkout, nil
}

func readCheckout(o *object) payment.Checkout {
	c := payment.Checkout{PayURL: o.text("pay_url"), QRCode: o.text("qr_code")}
	if c.PayURL != "" && !wire.IsWebURL(c.PayURL) {
		o.refuse("pay_url", "must be an http or https URL")
	}
	if o.has("pay_params") {
		if o.fields["pay_params"].Kind() != '{' {
			o.refuse("pay_params", "must be an object")
		}
		c.PayParams = json.RawMessage(o.fields["pay_params"])
	}
	switch size := len(c.PayURL) + len(c.QRCode) + len(c.PayParams); {
	case size == 0:
		o.refuse("one of pay_url, qr_code and pay_params", "is required")
	case size > checkoutBytesMax:
		o.refuse("the answer", fmt.Sprintf("is over the limit of %d KiB", checkoutBytesMax>>10))
	}
	return c
}

// Query implements gateway.Gateway.
func (g *Gateway) Query(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	return g.report(ctx, "look up the attempt", http.MethodGet, attemptPath(a))
}

// Close implements gateway.Gateway.
func (g *Gateway) Close(ctx context.Context, a gateway.AttemptRequest) (gateway.AttemptReport, error) {
	return g.report(ctx, "close the attempt", http.MethodPost, attemptPath(a)+"/close")
}

func (g *Gateway) report(ctx context.Context, doing, method, path string) (gateway.AttemptReport, error) {
	answer, err := g.call(ctx, method, path, nil)
	if refusal, ok := errors.AsType[*httpError](err); ok && refusal.status == http.StatusNotFound {
		return gateway.AttemptReport{State: gateway.RemoteUnknown}, nil
	}
	if err != nil {
		return gateway.AttemptReport{}, g.failure(doing, err)
	}
	return g.readReport(doing, answer)
}

func (g *Gateway) readReport(doing string, answer *object) (gateway.AttemptReport, error) {
	report := gateway.AttemptReport{State: gateway.RemoteState(answer.text("status"))}
	switch report.State {
	case gateway.RemotePending, gateway.RemoteClosed:
	case gateway.RemotePaid, gateway.RemoteAuthorized:
		answer.require("pay_no", "amount", "currency")
		report.PayNo = answer.text("pay_no")
		report.Amount = answer.amount()
		report.Currency = answer.currency()
		report.PaidAt = answer.occurredAt()
		if report.State == gateway.RemoteAuthorized {
			report.HoldExpiresAt = answer.time("expires_at")
		}
	default:
		answer.refuse("status", fmt.Sprintf("is %q, not pending, authorized, paid or closed", wire.Clip(string(report.State), 40)))
	}
	if answer.err != nil {
		return gateway.AttemptReport{}, g.failure(doing, answer.err)
	}
	return report, nil
}

func attemptPath(a gateway.AttemptRequest) string { return "/attempts/" + url.PathEscape(a.AttemptNo) }
