package app

import (
	"net/http"

	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/wechat"
	"orderd/internal/payment"
)

// outboundClient calls gateways and webhook receivers. A redirect is an answer, never followed:
// it would carry a signed body somewhere that nobody configured.
func outboundClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 64
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (a *App) gateways() (map[string]payment.Gateway, error) {
	s := a.Settings
	client := func(gateway string) *http.Client { return a.Metrics.MeasureGateway(gateway, a.client) }
	gateways := map[string]payment.Gateway{}
	for _, g := range []struct {
		enabled bool
		open    func() (payment.Gateway, error)
	}{
		{s.Custom.Enabled(), func() (payment.Gateway, error) { return custom.New(s.Custom, client("custom")) }},
		{s.Stripe.Enabled(), func() (payment.Gateway, error) { return stripe.New(s.Stripe, client("stripe")) }},
		{s.Alipay.Enabled(), func() (payment.Gateway, error) { return alipay.New(s.Alipay, client("alipay")) }},
		{s.WeChat.Enabled(), func() (payment.Gateway, error) { return wechat.New(s.WeChat, client("wechat")) }},
	} {
		if g.enabled {
			gateway, err := g.open()
			if err != nil {
				return nil, err
			}
			gateways[gateway.Traits().Name] = gateway
		}
	}
	return gateways, nil
}
