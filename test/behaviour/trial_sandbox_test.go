package behaviour

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/errs"
)

var withoutGateways = Env{"ORDERD_CUSTOM_GATEWAY_URL": "", "ORDERD_CUSTOM_GATEWAY_SECRET": ""}

// payThroughProxy presses the sandbox's button for a new order, and returns the status.
func payThroughProxy(t *testing.T, d *Deployment, rewrite func(*httputil.ProxyRequest)) int {
	attempt := Decode[api.Attempt](d.Post("/api/orders/"+d.Create().OrderNo+"/attempts", Object{"gateway": "sandbox"}).Is(http.StatusCreated))
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(gatewaytest.Must(url.Parse(d.App().URL())))
		rewrite(r)
	}})
	defer proxy.Close()
	response, err := http.PostForm(proxy.URL+"/sandbox/pay/"+attempt.AttemptNo, url.Values{"action": {"pay"}})
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestTheSandboxThatSwitchedItselfOnServesNoProxy(t *testing.T) {
	t.Parallel()
	d := Start(t, withoutGateways, Env{"ORDERD_MYSQL": ""})
	for sign, rewrite := range map[string]func(*httputil.ProxyRequest){
		"X-Forwarded-For": (*httputil.ProxyRequest).SetXForwarded,
		"Forwarded":       func(r *httputil.ProxyRequest) { r.Out.Header.Set("Forwarded", "for=192.0.2.1") },
		"X-Real-IP":       func(r *httputil.ProxyRequest) { r.Out.Header.Set("X-Real-IP", "192.0.2.1") },
		"Host":            func(r *httputil.ProxyRequest) { r.Out.Host = "pay.shop.example" },
		"Origin": func(r *httputil.ProxyRequest) {
			r.Out.Header.Set("Origin", "https://pay.shop.example")
			r.Out.Header.Set("Sec-Fetch-Site", "same-origin")
		},
	} {
		require.Equal(t, http.StatusForbidden, payThroughProxy(t, d, rewrite), sign)
	}
	require.Zero(t, d.Count("payment_record"))

	d.Stop()
	d.AddInstance(Env{"ORDERD_SANDBOX": "true"})
	require.Equal(t, http.StatusOK, payThroughProxy(t, d, (*httputil.ProxyRequest).SetXForwarded))

	d.Stop()
	require.NotNil(t, d.AddInstance(Env{"ORDERD_SANDBOX": ""}).Sandbox, "play money in the books switched it off")
}

func TestTheSandboxStaysOffOnceThereIsRealMoney(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_MYSQL": ""})
	d.Pay(d.Create())
	d.Stop()
	d.AddInstance(withoutGateways)
	d.Post("/api/orders/"+d.Create().OrderNo+"/attempts", Object{"gateway": "sandbox"}).Refused(errs.InvalidRequest)
}
