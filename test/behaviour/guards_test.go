package behaviour

// These tests are the judges of scripts/mutants. Each looks first for the harm that one guard prevents, and
// names it in its message. The script accepts no other failure, so change a message in both places.

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/testenv"
	"orderd/lock"
)

const racers = 16

// raceBehind leaves nothing to timing. It locks a table's rows, and lets go once two requests have read what
// they can and are waiting for a lock. whileWaiting, if set, runs at that moment.
func raceBehind(t *testing.T, d *Deployment, lockRows string, send func(i int) Reply, whileWaiting func()) []Reply {
	end := hold(t, d, lockRows)
	replies := make(chan []Reply, 1)
	go func() { replies <- Race(2, send) }()
	d.Await("both requests wait", func() bool {
		const waiting = `information_schema.processlist WHERE db = DATABASE() AND time >= 2
			AND (info LIKE 'UPDATE %' OR info LIKE 'SELECT % FOR UPDATE')`
		return d.Count(waiting) >= 2
	})
	if whileWaiting != nil {
		whileWaiting()
	}
	end(false)
	return <-replies
}

func TestGuardAFormMakesOneOrderWhateverItsContent(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	token := Decode[api.Token](d.Get("/api/order/token").Is(200)).Token
	replies := Race(racers, func(i int) Reply {
		return d.Post("/api/order/create", NewOrder(Object{"tax_amount": i}), "Idempotent-Token", token)
	})
	require.Equal(t, 1, d.Count("orders"), "one form made several orders")
	require.Equal(t, map[int]int{201: 1, 409: racers - 1}, Statuses(replies))
}

func TestGuardAFormThatEveryLayerHasForgottenIsRefused(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	token := Decode[api.Token](d.Get("/api/order/token").Is(200)).Token
	submit := func(int) Reply { return d.Post("/api/order/create", NewOrder(), "Idempotent-Token", token) }
	submit(0).Is(201)

	// This is what is left when the token has expired and the record has been purged.
	require.NoError(t, d.App().Redis.FlushAll(t.Context()).Err())
	d.Exec("DELETE FROM idempotent_record")
	replies := Race(racers, submit)
	require.Equal(t, 1, d.Count("orders"), "an expired form made a second order")
	require.Equal(t, map[int]int{400: racers}, Statuses(replies))
}

func TestGuardAKeyMakesOneOrderWithoutRedis(t *testing.T) {
	t.Parallel()
	redisURL, stopRedis := testenv.OwnRedis(t)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	stopRedis()
	replies := Race(racers, func(int) Reply { return d.Post("/api/orders", NewOrder(), KeyHeader, "one-key") })
	require.Equal(t, 1, d.Count("orders"), "one key made several orders")
	oneFresh(t, replies)
}

func TestGuardANumberMakesOneOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	replies := Race(racers, func(int) Reply { return d.Post("/api/orders", NewOrder(Object{"order_no": "A"})) })
	require.Equal(t, 1, d.Count("orders"), "one number made several orders")
	oneFresh(t, replies)
}

func TestGuardAPaymentIsRecordedOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	o := d.Create()
	_, callback := d.Provider.PayOutside(o.OrderNo, o.Amount, o.Currency)
	replies := Race(racers, func(int) Reply { return d.Callback(callback) })
	require.Equal(t, 1, d.Count("payment_record"), "one payment was recorded several times")
	oneFresh(t, replies)
}

// Each copy loads another order, so only the index can know that the payment is on record.
func TestGuardAPaymentPaysOneOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	orders := []api.Order{d.Create(), d.Create()}
	replies := Race(racers, func(i int) Reply {
		o := orders[i%2]
		return d.Callback(paid(d, "P-1", o.OrderNo, o.Amount, o.Currency))
	})
	require.Equal(t, 1, d.Count("orders WHERE status = 'PAID'"), "one payment paid several orders")
	oneFresh(t, replies)
}

func TestGuardTooLittleMoneyPaysNoOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	o := d.Create()
	callback := paid(d, "P-1", o.OrderNo, 1, o.Currency)
	replies := Race(racers, func(int) Reply { return d.Callback(callback) })
	require.Zero(t, d.Count("orders WHERE amount_paid > 0"), "an amount that nobody asked for was applied")
	oneFresh(t, replies)
}

func TestGuardCancelsReturnGoodsAndCreditOnce(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 1)
	grant(d, "c-7", 1).Is(201)
	o := d.Create(items("cup", 1), Object{"credit_amount": 1})
	replies := Race(racers, func(int) Reply { return d.Post("/api/orders/"+o.OrderNo+"/cancel", nil) })
	require.EqualValues(t, 1, balanceOf(d, "c-7"), "credit was returned several times")
	require.EqualValues(t, 1, stockOf(d, "cup"))
	oneFresh(t, replies)
}

func TestGuardAPaidOrderIsNotCancelled(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	replies := Race(racers, func(int) Reply { return d.Post("/api/orders/"+p.orderNo+"/cancel", nil) })
	require.NotEqual(t, api.OrderStatusCANCELLED, p.status(), "a paid order was cancelled")
	require.Equal(t, map[int]int{409: racers}, Statuses(replies))
}

func TestGuardEditorsOfOneVersionOverwriteNothing(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := startTwo(t)
	o := d.Create()
	replies := raceBehind(t, d, "UPDATE orders SET version = version", func(i int) Reply {
		return d.Do(http.MethodPatch, "/api/orders/"+o.OrderNo, Object{"metadata": Object{"by": strconv.Itoa(i)}}, "If-Match", "1")
	}, nil)
	require.Less(t, Statuses(replies)[200], 2, "one edit overwrote another")
	require.Equal(t, map[int]int{200: 1, 412: 1}, Statuses(replies))
}

func TestGuardOneSchedulerRunsTheJob(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	request := lock.Request{Names: []string{"job:" + d.DB().ID}}

	// A job lasts until every scheduler has started it or been turned away.
	var runs, decided atomic.Int64
	allDecided := make(chan struct{})
	decide := func() {
		if decided.Add(1) == racers {
			close(allDecided)
		}
	}
	Race(racers, func(i int) Reply {
		ran := false
		err := d.Instances()[i%2].Locker.Do(t.Context(), request, func(context.Context, lock.Grant) error {
			ran = true
			runs.Add(1)
			decide()
			<-allDecided
			return nil
		})
		if !ran {
			assert.ErrorIs(t, err, lock.ErrBusy)
			decide()
		}
		return Reply{}
	})
	require.LessOrEqual(t, runs.Load(), int64(1), "one job ran several times at once")
	require.EqualValues(t, 1, runs.Load())
}

func TestGuardRefundsStayWithinThePayment(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	replies := Race(racers, func(int) Reply { return p.ask(Object{"amount": 6000}) })
	require.LessOrEqual(t, d.Count("refunds"), 1, "refunds exceed the payment")
	require.Equal(t, map[int]int{201: 1, 409: racers - 1}, Statuses(replies))
}

func TestGuardOrdersStayWithinTheStock(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 3)
	replies := Race(racers, func(int) Reply { return d.Keyed("/api/orders", NewOrder(items("cup", 1))) })
	require.GreaterOrEqual(t, stockOf(d, "cup"), int64(0), "stock was oversold")
	require.Equal(t, map[int]int{201: 3, 409: racers - 3}, Statuses(replies))
}

func TestGuardOrdersAndTransfersStayWithinTheCredit(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	grant(d, "c-7", 300).Is(201)
	replies := Race(racers, func(i int) Reply {
		if i%2 == 0 {
			return transfer(d, "c-7", "c-8", 100)
		}
		return d.Keyed("/api/orders", NewOrder(Object{"credit_amount": 100}))
	})
	require.GreaterOrEqual(t, balanceOf(d, "c-7"), int64(0), "credit was overdrawn")
	require.Equal(t, map[int]int{201: 3, 409: racers - 3}, Statuses(replies))
}

// db.Tx runs a deadlock's loser again, so the answers would hide one. The locks are looked at instead.
func TestGuardOppositeTransfersCannotDeadlock(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := startTwo(t)
	grant(d, "A", 100).Is(201)
	grant(d, "B", 100).Is(201)
	const lockA = "UPDATE credit_accounts SET balance = balance WHERE customer_id = 'A' AND currency = 'CNY'"
	const tryB = "SELECT id FROM credit_accounts WHERE customer_id = 'B' AND currency = 'CNY' FOR UPDATE SKIP LOCKED"
	customers := []string{"A", "B"}
	var free []int64
	replies := raceBehind(t, d, lockA, func(i int) Reply { return transfer(d, customers[i], customers[1-i], 1) }, func() {
		require.NoError(t, d.DB().Tx(t.Context(), func(tx *db.Tx) error { return tx.Raw(tryB).Scan(&free).Error }))
	})
	require.Len(t, free, 1, "a transfer waited for one account while it held the other")
	require.Equal(t, map[int]int{201: 2}, Statuses(replies))
}

func TestGuardShipmentsStayWithinTheOrder(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 5)
	o := d.Create(items("cup", 5))
	p := paidOrder{d, t, o.OrderNo, d.Pay(o)}
	replies := Race(racers, func(int) Reply { return p.send(ofLine(1, 3)) })
	require.LessOrEqual(t, 3*len(p.parcels()), 5, "more units shipped than were ordered")
	require.Equal(t, map[int]int{201: 1, 409: racers - 1}, Statuses(replies))
}

func TestGuardNothingShipsWhoseMoneyIsDisputed(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	p := newPaidOrder(t, d)
	d.Callback(d.Provider.Callback(Object{"type": "dispute.opened", "pay_no": p.payNo, "dispute_no": "D-1"})).Is(200)
	replies := Race(racers, func(int) Reply { return p.send(ofLine(1, 1)) })
	require.Empty(t, p.parcels(), "goods shipped whose money was disputed")
	require.Equal(t, map[int]int{409: racers}, Statuses(replies))
}

func TestGuardDropsStayWithinTheLine(t *testing.T) {
	t.Parallel()
	d := startTwo(t)
	d.Stock("cup", 3)
	o := d.Create(items("cup", 1, "cup", 2))
	replies := Race(racers, func(int) Reply { return d.Keyed("/api/orders/"+o.OrderNo+"/drops", ofLine(1, 1)) })
	require.EqualValues(t, 1, stockOf(d, "cup"), "one unit was dropped several times")
	require.Equal(t, map[int]int{200: 1, 409: racers - 1}, Statuses(replies))
}

func TestGuardAHoldIsCapturedOnce(t *testing.T) {
	t.Parallel()
	needMySQL(t)
	d := startOutOfReach(t)
	h := newOrderToHold(t, d)
	h.report("authorized", "H-1", 10_000)
	replies := raceBehind(t, d, "UPDATE attempts SET amount = amount", func(i int) Reply { return h.capture(int64(1000 + i)) }, nil)
	require.Less(t, Statuses(replies)[200], 2, "two captures of one hold were accepted")
	require.Equal(t, map[int]int{200: 1, 409: 1}, Statuses(replies))
}
