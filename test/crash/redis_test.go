//go:build unix

package crash

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

func TestARedisThatRefusesIsReportedDown(t *testing.T) {
	ownServers(t)
	redis := rig.StartRedis(t)
	instance := rig.Deploy(t, rig.Env{"ORDERD_REDIS": redis.URL()}).Add(nil)
	admin := redis.Admin.Conn() // This one connection stays signed in when a password is set.
	defer admin.Close()
	awaitGauge := func(up float64) {
		rig.Await(t, "the gauge follows", func() bool { return instance.Gauge(t, "orderd_redis_up") == up })
	}

	for reply, c := range map[string]struct{ strike, mend []any }{
		"NOAUTH":   {[]any{"CONFIG", "SET", "requirepass", "new"}, []any{"CONFIG", "SET", "requirepass", ""}},
		"OOM":      {[]any{"CONFIG", "SET", "maxmemory", 1}, []any{"CONFIG", "SET", "maxmemory", 0}},
		"READONLY": {[]any{"REPLICAOF", "127.0.0.1", rig.Port(rig.FreeAddr())}, []any{"REPLICAOF", "NO", "ONE"}},
	} {
		require.NoError(t, admin.Do(t.Context(), c.strike...).Err())
		require.NoError(t, admin.ClientKillByFilter(t.Context(), "TYPE", "normal").Err())
		awaitGauge(0) // No request has met the fault yet.
		rig.Await(t, "the log says "+reply, func() bool { return strings.Contains(instance.Log(), reply) })
		for range 5 {
			time.Sleep(100 * time.Millisecond)
			require.Zero(t, instance.Gauge(t, "orderd_redis_up"), "a probe took %s for health", reply)
		}
		require.Equal(t, http.StatusCreated, instance.Send(t.Context(), newOrder(reply)).Status)
		require.Equal(t, http.StatusServiceUnavailable, instance.Send(t.Context(), rig.Get("/api/order/token")).Status)

		require.NoError(t, admin.Do(t.Context(), c.mend...).Err())
		awaitGauge(1)
		require.True(t, instance.Send(t.Context(), rig.Get("/api/order/token")).OK())
	}
}

func TestAWinnerKeepsTheirOrderWhenRedisIsRestored(t *testing.T) {
	for name, hasEnded := range map[string]bool{"during the sale": false, "after the sale": true} {
		t.Run(name, func(t *testing.T) {
			ownServers(t)
			redis := rig.StartRedis(t)
			d := rig.Deploy(t, rig.Env{"ORDERD_REDIS": redis.URL()})
			instance := d.Add(nil)
			d.Stock("cup", 5)
			began := time.Now()
			schedule := func(starts, ends time.Duration) {
				terms := api.SaleTerms{SKU: "cup", Quantity: 5, UnitAmount: new(int64(990)), StartsAt: began.Add(starts), EndsAt: time.Now().Add(ends)}
				rig.Must[api.Sale](t, d, rig.Write(http.MethodPut, "/api/sales/noon", terms))
			}
			buy := func(customer string) rig.Answer {
				return d.Insist(t.Context(), rig.Post("/api/sales/noon/orders", api.Purchase{CustomerID: customer}).Keyed(customer))
			}

			schedule(time.Hour, 2*time.Hour)
			require.EqualValues(t, "sale_closed", buy("winner").Code)
			require.NoError(t, redis.Admin.Save(t.Context()).Err())
			schedule(-time.Hour, time.Hour)
			won := buy("winner")
			require.Equal(t, http.StatusCreated, won.Status, "%s", won)
			if hasEnded {
				schedule(-time.Hour, 0)
				require.EqualValues(t, "sale_closed", buy("latecomer").Code)
			}

			instance.Freeze() // The retry is then the first thing to meet the old data.
			redis.Kill()
			require.NoError(t, redis.Start())
			instance.Thaw()
			require.Equal(t, won.String(), buy("winner").String())
			require.Equal(t, hasEnded, buy("latecomer").Code == "sale_closed")
			d.Check()
		})
	}
}
