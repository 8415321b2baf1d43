package gateway_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/alipay/alipaytest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
	"orderd/internal/platform/errs"
)

func TestAReturnURLInChineseIsEncoded(t *testing.T) {
	t.Parallel()
	// Stripe's stand-in refuses any other spelling. The other two show it in a parameter of the link.
	for p, parameter := range map[gt.Provider]string{
		stripetest.Start(t): "", alipaytest.Start(t): "return_url", wechattest.Start(t): "redirect_url",
	} {
		s := openShop(t, p)
		wanted := apptest.Object{"gateway": p.Name(), "method": "wap", "client_ip": "192.0.2.7", "return_url": "https://茶.example/谢谢"}
		a := apptest.Decode[api.Attempt](s.Post("/api/orders/"+s.order()+"/attempts", wanted).Is(http.StatusCreated))
		if parameter != "" {
			require.Equal(t, "https://xn--cl1a.example/%E8%B0%A2%E8%B0%A2", gt.Must(url.Parse(a.PayURL)).Query().Get(parameter))
		}
	}
}

func TestWeChatPayIsNotSentAProxysLoopbackAddress(t *testing.T) {
	t.Parallel()
	s := openShop(t, wechattest.Start(t))
	for _, address := range []string{"127.0.0.1", "::1", "::ffff:127.0.0.1"} {
		wanted := apptest.Object{"gateway": "wechat", "method": "wap", "client_ip": address}
		require.Contains(t, s.Post("/api/orders/"+s.order()+"/attempts", wanted).Refused(errs.InvalidRequest), "loopback")
	}
	require.Zero(t, s.p.Calls(gt.OpCreate))
}
