package checkout_test

import (
	"math"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/wechat/wechattest"
)

func TestThePageFollowsAHold(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, wechattest.Start(t).Env())
	authorized := func() (p *purchase, attemptNo string) {
		p = buy(t, d, object{"payment_terms": "authorize"})
		attemptNo = d.Attempt(p.order.OrderNo).AttemptNo
		d.Callback(gatewaytest.Must(d.Provider.Authorize(attemptNo, gatewaytest.HoldLife))).Is(http.StatusOK)
		return p, attemptNo
	}
	headed := func(p *purchase, english, chinese string) {
		t.Helper()
		require.Equal(t, []string{english, chinese}, []string{p.heading("en"), p.heading("zh")})
	}

	require.Contains(t, buy(t, d).page(), `value="wechat `)
	offer := buy(t, d, object{"payment_terms": "authorize"}).page()
	require.Contains(t, offer, "only held for now")
	require.Contains(t, offer, `value="custom page"`)
	require.NotContains(t, offer, `value="wechat `)

	p, _ := authorized()
	headed(p, "Payment authorised", "预授权成功")
	require.Contains(t, p.page(), d.Order(p.order.OrderNo).AuthorizationExpiresAt.Format("2006-01-02 15:04"))
	require.NotContains(t, p.page(), `name="way"`)
	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, math.MaxInt)
	d.Post("/api/orders/"+p.order.OrderNo+"/capture", object{"amount": 6000}).Is(http.StatusOK)
	headed(p, "The shop is collecting your payment", "商家正在扣款")
	d.Provider.Inject(gatewaytest.OpCapture, gatewaytest.Outage, 0)
	d.AwaitStatus(p.order.OrderNo, api.OrderStatusPAID)
	headed(p, "Payment received", "支付成功")
	require.Regexp(t, `(?s)Charged.*60\.00.*Released, not charged.*40\.00`, p.page())

	p, _ = authorized()
	d.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, math.MaxInt)
	p.cancel()
	headed(p, "The hold is being released", "正在解除冻结")
	d.Provider.Inject(gatewaytest.OpClose, gatewaytest.Outage, 0)
	d.Await("the hold is released", func() bool { return p.heading("en") == "The hold was released" })

	p, attemptNo := authorized()
	d.Callback(gatewaytest.Must(d.Provider.Lapse(attemptNo))).Is(http.StatusOK)
	headed(p, "The hold has ended", "预授权已失效")
}
