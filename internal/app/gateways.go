package app

import (
	"net/http"

	"orderd/internal/gateway"
	"orderd/internal/gateway/alipay"
	"orderd/internal/gateway/custom"
	"orderd/internal/gateway/stripe"
	"orderd/internal/gateway/wechat"
)

// outboundClient calls gateways and webhook receivers. A redirect is an answer, never followed:
// it would carry a signed body somewhere that nobody configured.
func outboundClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 64
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (a *App) gateways() (map[string]gateway.Gateway, error) {
	s := a.Settings
	client := func(gateway string) *http.Client { return a.Metrics.MeasureGateway(gateway, a.client) }
	gateways := map[string]gateway.Gateway{}
	for _, g := range []struct {
		enabled bool
		open    func() (gateway.Gateway, error)
	}{
		{s.Custom.Enabled(), func() (gateway.Gateway, error) { return custom.New(s.Custom, client("custom")) }},
		{s.Stripe.Enabled(), func() (gateway.Gateway, error) { return stripe.New(s.Stripe, client("stripe")) }},
		{s.Alipay.Enabled(), func() (gateway.Gateway, error) { return alipay.New(s.Alipay, client("alipay")) }},
		{s.WeChat.Enabled(), func() (gateway.Gateway, error) { return wechat.New(s.WeChat, client("wechat")) }},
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
