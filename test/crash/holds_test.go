//go:build unix

package crash

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/gateway"
	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// authorizeOrder makes an order of 100.00 whose money is held.
func authorizeOrder(t *testing.T, d *rig.Deployment, instance *rig.Instance) {
	rig.Must[api.Order](t, d, rig.Post("/api/orders", api.NewOrder{
		OrderNo: new("A-1"), CustomerID: "c-1", Currency: rig.Currency, PaymentTerms: "authorize",
		Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(10000)), Quantity: 1}},
	}))
	attempt := rig.Must[api.Attempt](t, d, startAttempt)
	held := gatewaytest.Must(d.Provider.Authorize(attempt.AttemptNo, gatewaytest.HoldLife))
	require.True(t, instance.Send(t.Context(), rig.Callback(held)).OK())
}

func TestCaptureSurvivesKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, gatewayURL, "/capture", at)
		instance := d.Add(nil)
		authorizeOrder(t, d, instance)
		rig.Must[api.Order](t, d, rig.Post(orderPath+"/capture", api.NewCapture{Amount: new(int64(6000))}))
		trap.await(t)
		require.Len(t, d.Provider.Books().Payments, at.effects())
		restart(t, instance)

		// Nobody asks again and no callback comes, so the worker alone must see it through.
		require.False(t, instance.Send(t.Context(), rig.Post(orderPath+"/cancel", struct{}{})).OK())
		finish(t, d, "order.created", "order.authorized", "order.paid")
		require.Len(t, d.Provider.Books().Payments, 1)
		require.EqualValues(t, 6000, rig.Must[api.Order](t, d, rig.Get(orderPath)).AmountPaid)
	})
}

func TestReleaseSurvivesKill(t *testing.T) {
	atEachGap(t, func(t *testing.T, at gap) {
		d := deploy(t)
		trap := setTrap(t, d, gatewayURL, "/close", at)
		instance := d.Add(nil)
		authorizeOrder(t, d, instance)
		released := func() bool { return d.Provider.Books().Attempts[0].State == gateway.RemoteClosed }
		rig.Must[api.Order](t, d, rig.Post(orderPath+"/cancel", struct{}{}))
		trap.await(t)
		require.Equal(t, at == callUnanswered, released())
		restart(t, instance)

		rig.Await(t, "the attempt is closed", func() bool {
			return rig.List[api.Attempt](t, d, "/api/attempts")[0].Status == api.AttemptStatusClosed
		})
		require.True(t, released())
		finish(t, d, "order.created", "order.authorized", "order.cancelled")
	})
}
