package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	gt "orderd/internal/gateway/gatewaytest"
	"orderd/internal/gateway/stripe/stripetest"
	"orderd/internal/gateway/wechat/wechattest"
)

func TestADoubleClickOnTwoInstancesGetsOneQRCodeThatWorks(t *testing.T) {
	t.Parallel()
	p := wechattest.Start(t)
	s := openShop(t, p)
	s.AddInstance()
	for orders := 1; orders <= 10; orders++ {
		orderNo := s.order()
		replies := apptest.Race(4, func(int) apptest.Reply { return s.attempt(orderNo) })
		require.Equal(t, map[int]int{http.StatusCreated: 1, http.StatusOK: 3}, apptest.Statuses(replies))
		for _, reply := range replies {
			a := apptest.Decode[api.Attempt](reply)
			require.True(t, p.CanScan(a.AttemptNo, a.QRCode))
		}
		require.Equal(t, orders, p.Calls(gt.OpCreate))
	}
}

func TestAnAmountUnderStripesMinimumIsRefusedOnceAndForAll(t *testing.T) {
	t.Parallel()
	s := openShop(t, stripetest.Start(t))
	sticker := []apptest.Object{{"name": "Sticker", "unit_amount": 49, "quantity": 1}}
	orderNo := s.Create(apptest.Object{"currency": "USD", "items": sticker}).OrderNo
	client := gt.Must(api.Connect(api.Config{BaseURL: s.App().URL(), Bearer: apptest.AdminKey}))

	_, err := client.StartAttemptWithResponse(t.Context(), orderNo, api.NewAttempt{Gateway: "stripe"})
	var refusal *api.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, api.ProblemCodeGatewayRefused, refusal.Code)
	require.Equal(t, http.StatusUnprocessableEntity, refusal.Status)
	require.Contains(t, refusal.Detail, "amount_too_small")
	require.False(t, refusal.Retryable)
	require.Zero(t, refusal.RetryAfter, "the TypeScript client retries whatever has a Retry-After")

	attempts := apptest.List[api.Attempt](s.Client, "/api/attempts?order_no="+orderNo)
	require.Len(t, attempts, 1)
	require.Equal(t, api.AttemptStatusFailed, attempts[0].Status)
	require.Equal(t, 1, s.p.Calls(gt.OpCreate))
}
