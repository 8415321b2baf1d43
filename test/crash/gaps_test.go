//go:build unix

package crash

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

const gatewayURL = "ORDERD_CUSTOM_GATEWAY_URL"

func TestAttemptSurvivesKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, gatewayURL, "/attempts/", at)
		instance := d.Add(nil)
		createOrder(t, d)
		cutOff := inBackground(t, instance, startAttempt)
		trap.await(t)
		require.Len(t, d.Provider.Books().Attempts, at.effects())
		restart(t, instance)
		require.False(t, (<-cutOff).OK())

		// Nobody retries and no callback comes, so the worker alone must see it through.
		rig.Await(t, "the provider has the attempt", func() bool { return len(d.Provider.Books().Attempts) > 0 })
		attemptNo := d.Provider.Books().Attempts[0].AttemptNo
		_, _, err := d.Provider.Pay(attemptNo)
		require.NoError(t, err)
		finish(t, d, "order.created", "order.paid")
		require.Len(t, d.Provider.Books().Attempts, 1)
		attempts := rig.List[api.Attempt](t, d, "/api/attempts")
		require.Len(t, attempts, 1)
		require.Equal(t, attemptNo, attempts[0].AttemptNo)
	})
}

func TestRetriedAttemptIsTheSameAfterKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, gatewayURL, "/attempts/", at)
		instance := d.Add(nil)
		createOrder(t, d)
		inBackground(t, instance, startAttempt)
		trap.await(t)
		restart(t, instance)

		attempt := rig.Must[api.Attempt](t, d, startAttempt)
		require.NotEmpty(t, attempt.PayURL)
		require.Len(t, d.Provider.Books().Attempts, 1)
		require.Equal(t, attempt.AttemptNo, d.Provider.Books().Attempts[0].AttemptNo)
		require.Len(t, rig.List[api.Attempt](t, d, "/api/attempts"), 1)
	})
}

func TestRefundSurvivesKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, gatewayURL, "/refunds/", at)
		instance := d.Add(nil)
		order := createOrder(t, d)
		_, paid := d.Provider.PayOutside(order.OrderNo, order.Amount, order.Currency)
		require.True(t, instance.Send(t.Context(), rig.Callback(paid)).OK())
		// Small enough that the provider would take a second one.
		request := rig.Post(orderPath+"/refunds", api.NewRefund{Amount: new(int64(3000))}).Keyed("refund")
		refund := rig.Must[api.Refund](t, d, request)
		trap.await(t)
		require.Len(t, d.Provider.Books().Refunds, at.effects())
		restart(t, instance)

		require.Equal(t, refund, rig.Must[api.Refund](t, d, request))
		finish(t, d, "order.created", "order.paid", "refund.created", "refund.succeeded", "order.updated")
		atProvider := d.Provider.Books().Refunds
		require.Len(t, atProvider, 1)
		require.Equal(t, refund.RefundNo, atProvider[0].RefundNo)
		require.EqualValues(t, 3000, atProvider[0].Amount)
		require.EqualValues(t, 3000, rig.Must[api.Order](t, d, rig.Get(orderPath)).AmountRefunded)
	})
}

func TestWebhookSurvivesKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, "ORDERD_WEBHOOK_URLS", "/", at)
		instance := d.Add(nil)
		createOrder(t, d)
		trap.await(t)
		require.Equal(t, at.effects(), d.Receiver.Events())
		restart(t, instance)

		created := finish(t, d, "order.created")[0]
		// orderd cannot know that an unanswered webhook arrived, so it must send it again.
		rig.Await(t, "it is sent again", func() bool { return d.Receiver.Times(created.ID) > at.effects() })
		require.Equal(t, 1, d.Receiver.Events())
	})
}
