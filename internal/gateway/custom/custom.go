// Package custom speaks orderd's own gateway protocol, behind which a shop can put any provider.
// docs/custom-gateway.md describes it.
package custom

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
	"orderd/internal/platform/ident"
	"orderd/internal/platform/signature"
)

// Config holds the ORDERD_CUSTOM_GATEWAY_… settings.
type Config struct {
	Secret  []string `secret:"" help:"Secrets shared with the custom gateway (whsec_ and base64), comma-separated. Alone, they enable its callbacks."`
	URL     string   `help:"Address of the custom gateway, for attempts, refunds and statements."`
	Methods []string `help:"The methods that the custom gateway offers, comma-separated, if not all of page, wap, qr, app and jsapi. The first is the default."`
	Pace    int      `help:"Most background calls a second to the custom gateway, across all instances; 0 is no limit."`
}

// Enabled reports whether any setting is given.
func (c Config) Enabled() bool { return c.URL != "" || len(wire.Entries(c.Secret)) > 0 }

// Gateway is one provider that speaks the protocol.
type Gateway struct {
	name    string
	url     string // It is empty if the provider only sends callbacks.
	keys    signature.Keys
	client  *http.Client
	pacer   *wire.Pacer
	methods []payment.Method // There are none if the provider only sends callbacks.
}

var _ gateway.Gateway = (*Gateway)(nil)

// New checks the settings. It makes no call.
func New(c Config, client *http.Client) (*Gateway, error) { return Named("custom", c, client) }

// Named is New for a provider that goes by another name in routes and rows.
func Named(name string, c Config, client *http.Client) (g *Gateway, err error) {
	secrets := wire.Entries(c.Secret)
	if err := wire.Require("the custom gateway", map[string]bool{"ORDERD_CUSTOM_GATEWAY_SECRET": len(secrets) > 0}); err != nil {
		return nil, err
	}
	pacer, err := wire.NewPacer("ORDERD_CUSTOM_GATEWAY_PACE", c.Pace)
	if err != nil {
		return nil, err
	}
	g = &Gateway{name: name, client: pacer.Watch(client), pacer: pacer}
	// A redirect would turn a PUT into a GET, and carry our signature elsewhere.
	g.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if g.keys, err = signature.Parse(secrets...); err != nil {
		return nil, fmt.Errorf("ORDERD_CUSTOM_GATEWAY_SECRET: %w", err)
	}
	if c.URL == "" {
		return g, nil
	}
	if g.url, err = wire.BaseURL("ORDERD_CUSTOM_GATEWAY_URL", c.URL, "https://pay.example.com/orderd"); err != nil {
		return nil, err
	}
	g.methods, err = wire.Methods("ORDERD_CUSTOM_GATEWAY_METHODS", c.Methods,
		payment.MethodPage, payment.MethodWAP, payment.MethodQR, payment.MethodApp, payment.MethodJSAPI)
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Pacer implements wire.Paced.
func (g *Gateway) Pacer() *wire.Pacer { return g.pacer }

// Traits implements gateway.Gateway.
func (g *Gateway) Traits() payment.Traits {
	return payment.Traits{
		Name:            g.name,
		Methods:         g.methods,
		CallbacksOnly:   g.url == "",
		Zone:            time.UTC,
		StatementFormat: "custom",
	}
}

// request makes a signed request. Without a body it is signed over the empty string.
func (g *Gateway) request(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	if g.url == "" {
		return nil, fmt.Errorf("%s cannot be called: ORDERD_CUSTOM_GATEWAY_URL is not set", g.name)
	}
	request, err := http.NewRequestWithContext(ctx, method, g.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, wire.WithoutURL(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	g.keys.Sign(request.Header, ident.New("msg_"), time.Now(), body)
	return request, nil
}

// call sends a request, and reads the JSON object of a 2xx answer. Any other is an *httpError.
func (g *Gateway) call(ctx context.Context, method, path string, body []byte) (*object, error) {
	request, err := g.request(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	status, _, answer, err := wire.Fetch(g.client, request)
	if err != nil {
		return nil, err
	}
	if status/100 != 2 {
		return nil, &httpError{status: status, body: answer}
	}
	return parseObject(answer), nil
}

// failure keeps only the text of err. If it were wrapped, a provider's error could pass for a fault of
// the request that orderd is serving.
func (g *Gateway) failure(doing string, err error) error {
	return fmt.Errorf("%s: %s: %s", g.name, doing, err.Error())
}

type httpError struct {
	status int
	body   []byte
}

// Error quotes only the fields of a JSON error, because an error page may hold anything.
func (e *httpError) Error() string {
	var said struct {
		Reason string `json:"reason"`
		Detail string `json:"detail"`
		Error  string `json:"error"`
	}
	_ = json.Unmarshal(e.body, &said)
	words := wire.Clip(said.Reason+" "+said.Detail+" "+said.Error, wire.MessageBytesMax)
	if words != "" {
		return fmt.Sprintf("%s (HTTP %d)", words, e.status)
	}
	return fmt.Sprintf("HTTP %d", e.status)
}

// definite reports whether the provider turned the request down for what it asks.
func (e *httpError) definite() bool {
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusConflict,
		http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	default:
		return e.status/100 == 4
	}
}
