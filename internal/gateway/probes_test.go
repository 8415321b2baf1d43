package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway/wechat/wechattest"
)

func TestWeChatPaysProbeIsRefusedAndCountedApart(t *testing.T) {
	t.Parallel()
	s := openShop(t, wechattest.Start(t), noPolls)
	orderNo := s.order()
	_, callback := s.pay(s.open(orderNo))
	forged := callback
	forged.Body = append([]byte(" "), callback.Body...)

	require.ErrorContains(t, wechattest.Probe(callback).Deliver(t.Context()), "400")
	require.ErrorContains(t, forged.Deliver(t.Context()), "400")
	require.Equal(t, api.OrderStatusINIT, s.Order(orderNo).Status)
	s.deliver(callback)
	require.Equal(t, api.OrderStatusPAID, s.Order(orderNo).Status)

	scraped := string(s.Get("/metrics").Is(http.StatusOK).Body)
	require.Contains(t, scraped, `orderd_callbacks_total{gateway="wechat",outcome="probe"} 1`)
	require.Contains(t, scraped, `orderd_callbacks_total{gateway="wechat",outcome="refused"} 1`)
}
