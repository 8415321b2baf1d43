package behaviour

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/errs"
)

func TestACrowdAtALockedProductDelaysNoOtherOrder(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t)
	d.Stock("locked", 100)
	d.Stock("free", 1)
	end := hold(t, d, "UPDATE products SET version = version WHERE sku = 'locked'")
	var answered atomic.Int64
	crowd := make(chan []Reply)
	go func() {
		crowd <- Race(100, func(int) Reply {
			defer answered.Add(1)
			return d.Keyed("/api/orders", NewOrder(items("locked", 1)))
		})
	}()
	awaitLockWait(d, "products")

	d.Create()
	d.Create(items("free", 1))
	require.Zero(t, answered.Load(), "the others were done while the whole crowd still waited")
	end(false)
	require.Equal(t, map[int]int{201: 100}, Statuses(<-crowd))
}

func TestALockedOrderThatIsEndingHoldsNoProduct(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t)
	d.Stock("cup", 2)
	o := d.Create(items("cup", 1), Object{"expires_in": 60})
	end := hold(t, d, "UPDATE orders SET version = version WHERE order_no = ?", o.OrderNo)
	d.Advance(2 * time.Minute)
	d.Await("expiry waits for it", func() bool { return statementsLike(d, "UPDATE orders%") > 0 })
	cancelled := make(chan Reply, 1)
	go func() { cancelled <- d.Post("/api/orders/"+o.OrderNo+"/cancel", nil) }()
	d.Await("the cancel waits too", func() bool { return statementsLike(d, "UPDATE orders%") > 1 })

	d.Exec("SELECT sku FROM products WHERE sku = 'cup' FOR UPDATE NOWAIT")
	end(false)
	(<-cancelled).Is(200)
	require.EqualValues(t, 2, stockOf(d, "cup"))
}

func TestAStaleEditIsRefusedWithoutWaitingForALock(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t)
	d.Stock("cup", 1)
	o := d.Create()
	defer hold(t, d, "UPDATE orders SET version = version")(false)
	defer hold(t, d, "UPDATE products SET version = version")(false)
	d.Do("PATCH", "/api/orders/"+o.OrderNo, Object{"metadata": Object{}}, "If-Match", "7").Refused(errs.VersionConflict)
	d.Do("PUT", "/api/products/cup", Object{"name": "Mug", "unit_amount": 1, "currency": "CNY"}, "If-Match", "7").Refused(errs.VersionConflict)
}

func TestACallbackThatLosesToACancelIsDecidedAgain(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := Start(t, Env{"ORDERD_AUTO_REFUND": "false"})
	o := d.Create()
	end := hold(t, d, "UPDATE orders SET version = version")
	cancelled, acknowledged := make(chan Reply, 1), make(chan Reply, 1)
	go func() { cancelled <- d.Post("/api/orders/"+o.OrderNo+"/cancel", nil) }()
	d.Await("the cancel waits", func() bool { return statementsLike(d, "UPDATE orders%") == 1 })
	go func() { acknowledged <- d.Callback(paid(d, "P-1", o.OrderNo, o.Amount, o.Currency)) }()
	d.Await("the callback, which has read version 1, waits too", func() bool { return statementsLike(d, "UPDATE orders%") == 2 })
	end(false)

	(<-acknowledged).Is(200)
	want := map[int]api.Disposition{200: api.DispositionLate, 409: api.DispositionApplied}[(<-cancelled).Status]
	require.Equal(t, want, payments(d, "pay_no=P-1")[0].Disposition)
	require.EqualValues(t, 2, d.Order(o.OrderNo).Version)
}

// statementsLike counts those that are running. It ignores comments and backquotes, which Vitess changes.
func statementsLike(d *Deployment, pattern string) int {
	const noise = "/[*].*?[*]/ |`"
	return d.Count("information_schema.processlist WHERE db = DATABASE() AND REGEXP_REPLACE(info, ?, '') LIKE ?", noise, pattern)
}

func awaitLockWait(d *Deployment, table string) {
	d.Await("a write waits for a row of "+table, func() bool { return statementsLike(d, "SELECT % FROM "+table+" % FOR UPDATE") > 0 })
}
