package behaviour

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

var saleStart = time.Now().Add(-time.Minute)

func saleOf(sku string, quantity int) Object {
	return Object{"sku": sku, "unit_amount": 100, "quantity": quantity, "starts_at": saleStart, "ends_at": saleStart.Add(time.Hour)}
}

func buy(d *Deployment, customer any) Reply {
	return d.Post("/api/sales/s/orders", Object{"customer_id": fmt.Sprint(customer)})
}

func TestBuyersRaceForTheLastUnitsInOppositeOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("a", 30)
	d.Stock("b", 25)
	lists := []Object{items("a", 1, "b", 1), items("b", 1, "a", 1)}
	replies := Race(100, func(i int) Reply { return d.Keyed("/api/orders", NewOrder(lists[i/2%2])) })
	require.Equal(t, map[int]int{201: 25, 409: 75}, Statuses(replies))
	require.Equal(t, []int64{5, 0}, []int64{stockOf(d, "a"), stockOf(d, "b")})
	d.Keyed("/api/orders", NewOrder(items("a", 3, "a", 3))).Refused(errs.OutOfStock)
	d.Keyed("/api/products/a/movements", Object{"quantity": -6}).Refused(errs.OutOfStock)
}

func TestALockedProductHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t)
	d.Stock("held", 1)
	d.Stock("free", 20)
	end := hold(t, d, "UPDATE products SET version = version WHERE sku = 'held'")
	waiting := make(chan Reply)
	go func() { waiting <- d.Keyed("/api/orders", NewOrder(items("held", 1))) }()
	require.Equal(t, map[int]int{201: 20}, Statuses(Race(20, func(int) Reply { return d.Keyed("/api/orders", NewOrder(items("free", 1))) })))
	end(false)
	(<-waiting).Is(201)
}

func TestCancelExpiryAndFailureReturnStockOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 3)
	for range 3 {
		o := d.Create(items("cup", 3))
		failure := d.Provider.Callback(Object{"type": "payment.failed", "order_no": o.OrderNo, "attempt_no": d.Attempt(o.OrderNo).AttemptNo})
		d.Advance(time.Hour)
		Race(12, func(i int) Reply {
			switch i % 3 {
			case 0:
				return d.Post("/api/orders/"+o.OrderNo+"/cancel", nil)
			case 1:
				return d.Callback(failure)
			default:
				_ = d.App().Shop.ExpireDue(t.Context())
				return Reply{}
			}
		})
		require.EqualValues(t, 3, stockOf(d, "cup"))
	}
}

func TestRestockAndAFullRefundReturnEachUnitOnce(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 3)
	o := d.Create(items("cup", 3))
	d.Pay(o)
	refund := func(amount any, units int) Reply {
		return d.Keyed("/api/orders/"+o.OrderNo+"/refunds", Object{"amount": amount, "restock": []Object{{"sku": "cup", "quantity": units}}})
	}
	refund(900, 1).Is(201)
	refund(1, 3).Refused(errs.InvalidRequest)
	refund(9000, 1).Refused(errs.RefundExceedsPayment)
	require.EqualValues(t, 1, stockOf(d, "cup"))
	refund(1800, 1).Is(201)
	d.AwaitStatus(o.OrderNo, api.OrderStatusREFUNDED)
	require.EqualValues(t, 3, stockOf(d, "cup"))
	require.Len(t, List[api.Movement](d.Client, "/api/products/cup/movements"), 4) // delivered, ordered, restocked, refunded
}

func TestASalesWholeLife(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_ORDER_TTL": "100h"})
	d.Stock("cup", 10)
	buy(d, "a").Refused(errs.NotFound)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 11)).Refused(errs.OutOfStock)
	future := saleOf("cup", 5)
	future["starts_at"] = saleStart.Add(50 * time.Minute)
	d.Do("PUT", "/api/sales/s", future).Is(200)
	buy(d, "a").Refused(errs.SaleClosed)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 2)).Is(200)
	require.EqualValues(t, 8, stockOf(d, "cup"))

	a, b := Decode[api.Order](buy(d, "a").Is(201)), Decode[api.Order](buy(d, "b").Is(201))
	require.EqualValues(t, 100, a.Amount)
	buy(d, "c").Refused(errs.SoldOut)
	require.Equal(t, a, Decode[api.Order](buy(d, "a").Is(200)))
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Refused(errs.InvalidRequest)
	d.Post("/api/orders/"+a.OrderNo+"/cancel", nil).Is(200)
	again := Decode[api.Order](buy(d, "a").Is(201))
	d.Post("/api/orders/"+again.OrderNo+"/cancel", nil).Is(200)

	d.Advance(2 * time.Hour)
	d.Await("the unsold unit returns", func() bool { return stockOf(d, "cup") == 9 })
	buy(d, "c").Refused(errs.SaleClosed)
	buy(d, "b").Is(200)
	d.Post("/api/orders/"+b.OrderNo+"/cancel", nil).Is(200)
	require.EqualValues(t, 10, stockOf(d, "cup"))
	require.Zero(t, Decode[api.Sale](d.Get("/api/sales/s")).Remaining)
}

// crowd has so many buyers each send twice, and returns the answers by status.
func crowd(d *Deployment, buyers int, halfway func()) map[int]int {
	var next atomic.Int64
	var mu sync.Mutex
	statuses := map[int]int{}
	Race(64, func(int) Reply {
		for n := int(next.Add(1)) - 1; n < 2*buyers; n = int(next.Add(1)) - 1 {
			if n == 100 {
				halfway()
			}
			status := buy(d, n/2).Status
			mu.Lock()
			statuses[status]++
			mu.Unlock()
		}
		return Reply{}
	})
	return statuses
}

func requireSold(t *testing.T, d *Deployment, units int) {
	require.Equal(t, units, d.Count("orders"))
	require.Equal(t, units, d.Count("(SELECT DISTINCT customer_id FROM orders) buyers"))
}

// Not parallel: it would starve the other tests of the processor.
func TestTenThousandBuyersForAHundredUnits(t *testing.T) {
	buyers := 10_000
	if !testenv.HasMySQL() {
		buyers = 1000 // the in-process Redis is slow at Lua
	}
	d := startTwo(t)
	d.Stock("cup", 100)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 100)).Is(200)
	require.Equal(t, map[int]int{201: 100, 200: 100, 409: 2*buyers - 200}, crowd(d, buyers, func() {}))
	requireSold(t, d, 100)
}

func TestASaleSellsItsQuantityThoughRedisIsFlushed(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	d.Stock("cup", 100)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 100)).Is(200)
	statuses := crowd(d, 200, func() { d.App().Redis.FlushAll(t.Context()) })
	require.Equal(t, 400, statuses[200]+statuses[201]+statuses[409])
	requireSold(t, d, 100)
}

func TestAUnitThatACrashLeftInTheGateComesBack(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	ghost := redis.Z{Member: "died-before-commit", Score: float64(time.Now().Add(time.Minute).UnixMilli())}
	require.NoError(t, d.App().Redis.ZAdd(t.Context(), "sale:{"+d.DB().ID+":s}:holders", ghost).Err())
	buy(d, "a").Refused(errs.SoldOut)
	d.Advance(2 * time.Minute)
	d.Await("the gate is repaired", func() bool { return buy(d, "a").Status == 201 })
}

func TestASoldOutSaleRefusesWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stock("cup", 1)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	buy(d, "a").Is(201)
	d.Audit()
	d.Damaged = true
	require.NoError(t, d.DB().Close())
	d.Keyed("/api/sales/s/orders", Object{"customer_id": "b"}).Refused(errs.SoldOut)
}
