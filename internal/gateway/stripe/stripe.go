// Package stripe takes payments through Stripe Checkout. An attempt is a Checkout Session, and a
// payment's number is the id of its PaymentIntent.
package stripe

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"orderd/internal/gateway"
	"orderd/internal/gateway/wire"
	"orderd/internal/payment"
)

const name = "stripe"

// The keys of the metadata that ties Stripe's objects to ours.
const (
	attemptKey = "attempt_no"
	orderKey   = "order_no"
	refundKey  = "refund_no"
	// holdKey is set on a session that asks for a hold.
	holdKey = "hold"
)

// Config holds the ORDERD_STRIPE_… settings.
type Config struct {
	SecretKey     string   `secret:"" help:"Stripe's secret or restricted API key (sk_… or rk_…)."`
	WebhookSecret []string `secret:"" help:"Signing secrets of the Stripe webhook endpoint (whsec_…), comma-separated."`
	BaseURL       string   `help:"Address of Stripe's API, if not https://api.stripe.com."`
	Pace          int      `default:"20" help:"Most background calls a second to Stripe, across all instances; 0 is no limit."`
}

// Enabled reports whether any credential is set.
func (c Config) Enabled() bool { return c.SecretKey != "" || len(wire.Entries(c.WebhookSecret)) > 0 }

// Gateway is one Stripe account, in live or in test mode.
type Gateway struct {
	api     *sdk.Client
	secrets []string
	live    bool
	pacer   *wire.Pacer
}

var _ gateway.Gateway = (*Gateway)(nil)

// New checks the settings. It makes no call.
func New(c Config, client *http.Client) (*Gateway, error) {
	key := strings.TrimSpace(c.SecretKey)
	secrets := wire.Entries(c.WebhookSecret)
	if err := wire.Require("Stripe", map[string]bool{
		"ORDERD_STRIPE_SECRET_KEY":     key != "",
		"ORDERD_STRIPE_WEBHOOK_SECRET": len(secrets) > 0,
	}); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(key, "sk_") && !strings.HasPrefix(key, "rk_") {
		return nil, errors.New("ORDERD_STRIPE_SECRET_KEY must be a secret or restricted key, which starts with sk_ or rk_")
	}
	for _, secret := range secrets {
		if !strings.HasPrefix(secret, "whsec_") {
			return nil, errors.New("ORDERD_STRIPE_WEBHOOK_SECRET must list signing secrets, which start with whsec_")
		}
	}
	baseURL, err := wire.BaseURL("ORDERD_STRIPE_BASE_URL", c.BaseURL, sdk.APIURL)
	if err != nil {
		return nil, err
	}
	pacer, err := wire.NewPacer("ORDERD_STRIPE_PACE", c.Pace)
	if err != nil {
		return nil, err
	}
	bounded := pacer.Watch(client)
	bounded.Transport = boundedTransport{bounded.Transport}
	backends := sdk.NewBackendsWithConfig(&sdk.BackendConfig{
		URL:               &baseURL,
		HTTPClient:        bounded,
		MaxNetworkRetries: new(int64(0)), // orderd does its own retries, which survive a restart.
		EnableTelemetry:   new(false),
		LeveledLogger:     &sdk.LeveledLogger{Level: sdk.LevelNull},
	})
	return &Gateway{
		api:     sdk.NewClient(key, sdk.WithBackends(backends)),
		secrets: secrets,
		pacer:   pacer,
		live:    !strings.HasPrefix(key[len("sk_"):], "test_"),
	}, nil
}

// Pacer implements wire.Paced.
func (g *Gateway) Pacer() *wire.Pacer { return g.pacer }

// Traits implements gateway.Gateway. Checkout's page suits phones too.
func (*Gateway) Traits() payment.Traits {
	return payment.Traits{
		Name:            name,
		Methods:         []payment.Method{payment.MethodPage, payment.MethodWAP},
		Shared:          true,
		Zone:            time.UTC,
		StatementFormat: name,
		ConfirmRows:     true,
		// API versions before 2025-03-31 make a Refund object of a release.
		ReleasesAsRefunds: true,
	}
}

// boundedTransport limits answers, which stripe-go reads whole.
type boundedTransport struct{ next http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, wire.AnswerBytesMax)
	return response, nil
}

// refused reports whether Stripe turned a request down for what it asks. A clash of idempotency
// keys is no such answer: the earlier request may have worked.
func refused(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return false
	}
	if e.Type == sdk.ErrorTypeIdempotency || e.Code == sdk.ErrorCodeRateLimit {
		return false
	}
	return slices.Contains([]int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusNotFound}, e.HTTPStatusCode)
}

// keyIsSpent reports whether a repeat under the same idempotency key would get the same error for a
// day. Stripe stores a 500 as it does any result. It also refuses a key that was first used with other
// parameters, as by another version of orderd.
func keyIsSpent(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return false
	}
	if e.HTTPStatusCode == http.StatusBadRequest {
		return e.Type == sdk.ErrorTypeIdempotency
	}
	return e.HTTPStatusCode == http.StatusInternalServerError
}

// denied reports whether Stripe turned the API key down.
func denied(err error) bool {
	e, ok := errors.AsType[*sdk.Error](err)
	return ok && (e.HTTPStatusCode == http.StatusUnauthorized || e.HTTPStatusCode == http.StatusForbidden)
}

var permissionName = regexp.MustCompile(`\brak_[a-z_]{1,80}`)

// explain describes an error of stripe-go in one line. Its own text is a dump of whole objects.
func explain(err error) string {
	e, ok := errors.AsType[*sdk.Error](err)
	switch {
	case !ok:
		return wire.Clip(wire.WithoutURL(err).Error(), wire.MessageBytesMax)
	case denied(err) && permissionName.MatchString(e.Msg):
		return "ORDERD_STRIPE_SECRET_KEY lacks the permission " + permissionName.FindString(e.Msg)
	case denied(err): // Stripe's message quotes part of the key, so it is not passed on.
		return fmt.Sprintf("ORDERD_STRIPE_SECRET_KEY is wrong, expired or lacks a permission (HTTP %d)", e.HTTPStatusCode)
	default:
		code := cmp.Or(string(e.Code), string(e.Type))
		return fmt.Sprintf("%s (HTTP %d, %s)", wire.Clip(e.Msg, wire.MessageBytesMax), e.HTTPStatusCode, code)
	}
}

func failure(doing string, err error) error { return fmt.Errorf("stripe: %s: %s", doing, explain(err)) }

func unixTime(seconds int64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
