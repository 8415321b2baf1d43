//go:build unix

package crash

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

func TestKeyInProgressSurvivesKill(t *testing.T) {
	d := deploy(t)
	instance := d.Add(nil)
	d.Stock("cup", 5)
	create := rig.Post("/api/orders", api.NewOrder{
		CustomerID: "c-1", Currency: rig.Currency, Items: []api.NewItem{{SKU: "cup", Quantity: 1}},
	}).Keyed("in progress")
	redis := testenv.Connect(t, d.Env["ORDERD_REDIS"])
	marked := func() bool {
		return slices.ContainsFunc(redis.Keys(t.Context(), "idempotent:result:*").Val(), func(key string) bool {
			return strings.HasPrefix(redis.Get(t.Context(), key).Val(), "doing")
		})
	}
	rig.Await(t, "no earlier key is in progress", func() bool { return !marked() })

	// While the test holds the product, the request can mark its key but cannot finish.
	database, err := db.Open(t.Context(), db.Options{MySQL: d.Env["ORDERD_MYSQL"], Dir: d.Env["ORDERD_DATA"]})
	require.NoError(t, err)
	defer database.Close()
	require.NoError(t, database.Tx(t.Context(), func(tx *db.Tx) error {
		require.NoError(t, tx.Exec("UPDATE products SET name = name").Error)
		cutOff := inBackground(t, instance, create)
		rig.Await(t, "the key is in progress", marked)
		instance.Kill()
		require.Error(t, (<-cutOff).Err)
		return nil
	}))
	require.True(t, marked(), "the dead instance's mark is still there")
	require.NoError(t, instance.Start())

	retry := instance.Send(t.Context(), create)
	require.Equal(t, http.StatusCreated, retry.Status, "%s", retry)
	require.Equal(t, retry.Body, instance.Send(t.Context(), create).Body)
	require.EqualValues(t, 4, rig.Must[api.Product](t, d, rig.Get("/api/products/cup")).Stock)
	finish(t, d, "product.updated", "stock.moved", "order.created")
}

func TestSaleSellsItsQuantityThroughKill(t *testing.T) {
	const quantity, buyers = 30, 60
	d := deploy(t)
	victim := d.Add(nil)
	if testenv.HasMySQL() {
		d.Add(nil)
	}
	d.Stock("cup", quantity)
	rig.Must[api.Sale](t, d, rig.OpenSale("noon", "cup", quantity))

	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	var crowd sync.WaitGroup
	var won atomic.Int64
	killed := make(chan struct{})
	told := make([]string, buyers)
	turns := make(chan struct{}, 10) // so that the sale is far from over at the kill
	buy := func(buyer int) rig.Answer {
		turns <- struct{}{}
		defer func() { <-turns }()
		return d.Insist(ctx, rig.Post("/api/sales/noon/orders", api.Purchase{CustomerID: fmt.Sprint("c-", buyer)}))
	}
	for buyer := range buyers {
		crowd.Go(func() {
			// Units that died with the instance come back, so those who are turned away keep asking.
			for ; won.Load() < quantity && ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
				if a := buy(buyer); a.OK() {
					told[buyer] = rig.Decode[api.Order](a).OrderNo
					if won.Add(1) == quantity/4 {
						victim.Kill()
						close(killed)
					}
					return
				}
			}
		})
	}
	select {
	case <-killed:
		require.NoError(t, victim.Start())
	case <-ctx.Done():
	}
	crowd.Wait()

	var stored []string
	for _, o := range rig.List[api.Order](t, d, "/api/orders") {
		stored = append(stored, o.OrderNo)
	}
	require.Len(t, stored, quantity)
	require.ElementsMatch(t, stored, slices.DeleteFunc(told, func(orderNo string) bool { return orderNo == "" }))
	require.EqualValues(t, "sold_out", buy(buyers).Code)
	d.Check()
}

func TestTerminateFailsReadinessThenDrains(t *testing.T) {
	d := deploy(t)
	trap := setTrap(t, d, gatewayURL, "/attempts/", callNotArrived)
	instance := d.Add(rig.Env{"ORDERD_SHUTDOWN_DELAY": "3s"})
	createOrder(t, d)
	inFlight := inBackground(t, instance, startAttempt)
	trap.await(t)

	instance.Terminate()
	var readiness int
	rig.Await(t, "it is not ready", func() bool {
		readiness = instance.Readiness()
		return readiness != http.StatusOK
	})
	require.Equal(t, http.StatusServiceUnavailable, readiness)
	rig.Await(t, "its port is closed", func() bool { return !rig.Listening(instance.Addr) })
	require.True(t, instance.Running())

	close(trap.release)
	answer := <-inFlight
	require.Equal(t, http.StatusCreated, answer.Status, "%s", answer)
	require.True(t, instance.Wait().Success())
}
