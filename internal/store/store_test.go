package store_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"orderd/internal/idempotent"
	"orderd/internal/order"
	"orderd/internal/payment"
	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
	"orderd/internal/stock"
	"orderd/internal/store"
)

type rig struct {
	*store.Store
	t  *testing.T
	db *db.DB
}

// open gives each product 1,000 units.
func open(t *testing.T, options db.Options, skus ...string) rig {
	d := dbtest.Open(t, options)
	for _, sku := range skus {
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Create(&stock.Product{SKU: sku, Stock: 1000}).Error }))
	}
	return rig{store.New(d), t, d}
}

func (r rig) create(ctx context.Context, orderNo, key, sku string, units int64) error {
	c := order.Order{}.Change("test", r.db.Now(), order.Policy{OrderLife: time.Hour})
	assert.NoError(r.t, c.Create(order.Order{OrderNo: orderNo, Items: []order.Item{{SKU: sku, Quantity: units, UnitAmount: 1}}}, 0))
	return r.Commit(ctx, c, nil, idempotent.Answer{}.Records(c.Now, idempotent.Key{Scope: "test", Name: key}))
}

func (r rig) load(orderNo string) *order.Change {
	o, err := r.Load(r.t.Context(), store.Order(orderNo))
	assert.NoError(r.t, err)
	return o.Change("test", r.db.Now(), order.Policy{})
}

func (r rig) taken(sku string) int64 {
	p, err := stock.GetProduct(r.t.Context(), r.db, sku)
	require.NoError(r.t, err)
	return 1000 - p.Stock
}

// lock holds a product from another instance, until release is called.
func lock(t *testing.T, options db.Options, sku string) (release func()) {
	other, held, released := dbtest.Open(t, options), make(chan struct{}), make(chan struct{})
	var holder sync.WaitGroup
	holder.Go(func() {
		assert.NoError(t, other.Tx(t.Context(), func(tx *db.Tx) error {
			err := tx.Exec("UPDATE products SET stock = stock WHERE sku = ?", sku).Error
			close(held)
			<-released
			return err
		}))
	})
	<-held
	return func() {
		close(released)
		holder.Wait()
	}
}

func TestWhatBefallsOneChangeOfAGroupSparesTheOthers(t *testing.T) {
	options := dbtest.Options(t)
	instances := []rig{open(t, options, "cup"), open(t, options)}
	ctx := t.Context()
	gone, cancel := context.WithCancel(ctx)
	cancel()
	require.NoError(t, instances[0].create(ctx, "first", "first", "cup", 1))
	stale := instances[0].load("first")
	require.NoError(t, stale.Cancel(order.ByShop))
	require.NoError(t, instances[0].Commit(ctx, stale, nil, nil))

	var callers sync.WaitGroup
	for i := range 20 {
		r := instances[i%2]
		name := func(kind string) string { return fmt.Sprint(kind, i) }
		callers.Go(func() { assert.NoError(t, r.create(ctx, name("good"), name("good"), "cup", 1)) })
		callers.Go(func() { assert.ErrorIs(t, r.create(ctx, name("repeat"), "first", "cup", 1), idempotent.ErrKeyTaken) })
		callers.Go(func() { assert.ErrorIs(t, r.create(ctx, "first", name("taken"), "cup", 1), order.ErrNumberTaken) })
		callers.Go(func() { assert.ErrorIs(t, r.Commit(ctx, stale, nil, nil), db.ErrStale) })
		callers.Go(func() {
			assert.Equal(t, errs.OutOfStock, errs.CodeOf(r.create(ctx, name("big"), name("big"), "cup", 2000)))
		})
		callers.Go(func() { assert.Error(t, r.create(gone, name("gone"), name("gone"), "cup", 1)) })
	}
	callers.Wait()
	require.EqualValues(t, 20, instances[0].taken("cup"))
}

// slowInserts counts the statements that insert orders. Others pile up behind each.
type slowInserts struct{ statements atomic.Int64 }

func (*slowInserts) Name() string { return "slow inserts" }

func (p *slowInserts) Initialize(d *gorm.DB) error {
	return d.Callback().Create().After("*").Register(p.Name(), func(q *gorm.DB) {
		if q.Statement.Table == "orders" {
			p.statements.Add(1)
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func TestRepeatsDoNotBreakUpAGroup(t *testing.T) {
	r := open(t, dbtest.Options(t), "cup")
	const writers = 60
	for i := 0; i < writers; i += 4 {
		require.NoError(t, r.create(t.Context(), fmt.Sprint("earlier", i), fmt.Sprint(i), "cup", 1))
	}
	var inserts slowInserts
	require.NoError(t, r.db.Use(&inserts))

	var callers sync.WaitGroup
	for i := range writers {
		callers.Go(func() {
			assert.Equal(t, i%4 == 0, r.create(t.Context(), fmt.Sprint(i), fmt.Sprint(i), "cup", 1) != nil)
		})
	}
	callers.Wait()
	require.EqualValues(t, writers, r.taken("cup"))
	require.Less(t, inserts.statements.Load(), int64(writers/4), "the new orders share their statements")
}

func TestChangesOfAnyKindShareAStatementAndKeepTheirOwnValues(t *testing.T) {
	r := open(t, dbtest.Options(t), "cup")
	var batch store.Batch
	for orderNo, decide := range map[string]func(*order.Change) error{
		"cancelled": func(c *order.Change) error { return c.Cancel(order.ByShop) },
		"edited": func(c *order.Change) error {
			return c.Edit(order.Edit{Email: new("é@example.com"), Shipping: &order.Shipping{Name: "陈 '?' \\"}})
		},
		"paid": func(c *order.Change) error {
			_, err := c.Apply(payment.Notice{Type: payment.PaymentSucceeded, Gateway: "g", PayNo: "P", OrderNo: "paid", Amount: 1, OccurredAt: c.Now})
			return err
		},
	} {
		require.NoError(t, r.create(t.Context(), orderNo, orderNo, "cup", 1))
		c := r.load(orderNo)
		require.NoError(t, decide(c))
		batch.Add(c, nil, nil)
		defer func() {
			got := r.load(orderNo).Order
			require.Len(t, got.Payments, len(c.Payments))
			want := c.Order
			want.LockVersion++
			want.Payments = got.Payments
			require.Equal(t, want, got)
		}()
	}
	require.NoError(t, r.db.Tx(t.Context(), batch.Write))
	require.EqualValues(t, 2, r.taken("cup"))
}

func TestAnOrderAdoptsAPaymentOnlyAsItWasLoaded(t *testing.T) {
	r := open(t, dbtest.Options(t))
	report := func(n payment.Notice) *order.Change {
		c := r.load("A")
		n.Gateway, n.PayNo, n.OrderNo, n.Amount, n.OccurredAt = "g", "P", "A", 1, c.Now
		_, err := c.Apply(n)
		require.NoError(t, err)
		return c
	}
	require.NoError(t, r.Commit(t.Context(), report(payment.Notice{Type: payment.PaymentSucceeded}), nil, nil))

	adoption := r.load("A")
	require.NoError(t, adoption.Create(order.Order{OrderNo: "A", Items: []order.Item{{Quantity: 1, UnitAmount: 1}}}, time.Hour))
	require.Equal(t, order.Paid, adoption.Status)
	require.NoError(t, r.Commit(t.Context(), report(payment.Notice{Type: payment.RefundDone, RefundNo: "R"}), nil, nil))
	require.ErrorIs(t, r.Commit(t.Context(), adoption, nil, nil), db.ErrStale)
}

func TestACallersDeadlineHoldsWhileItsRowIsLocked(t *testing.T) {
	options := dbtest.Options(t)
	r := open(t, options, "cup")
	defer lock(t, options, "cup")()
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, r.create(brief, "A", "A", "cup", 1), context.DeadlineExceeded)
}

func TestALockedRowDelaysOnlyThoseWhoNeedIt(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("SQLite has one writer")
	}
	options := dbtest.Options(t)
	options.PoolSize = 2
	r := open(t, options, "locked", "free")
	release := lock(t, options, "locked")

	var waiters, others sync.WaitGroup
	var ended atomic.Int64
	for i := range 200 {
		waiters.Go(func() {
			assert.NoError(t, r.create(t.Context(), fmt.Sprint(i), fmt.Sprint(i), "locked", 1))
			ended.Add(1)
		})
		if i%10 == 0 {
			others.Go(func() {
				assert.NoError(t, r.create(t.Context(), fmt.Sprint("free", i), fmt.Sprint("free", i), "free", 1))
			})
		}
	}
	others.Wait()
	// The waiters share one connection, so a plain transaction still gets the other.
	require.NoError(t, r.db.Tx(t.Context(), func(tx *db.Tx) error { return tx.Exec("SELECT 1").Error }))
	require.Zero(t, ended.Load(), "all others were done while every waiter still waited")

	release()
	waiters.Wait()
	require.Equal(t, []int64{200, 20}, []int64{r.taken("locked"), r.taken("free")})
}

func TestALoadSeesOneMomentAndTheCallersOwnWrites(t *testing.T) {
	r := open(t, dbtest.Options(t), "cup")
	require.NoError(t, r.create(t.Context(), "A", "A", "cup", 1))
	writing, done := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for writing.Err() == nil {
				o := r.load("A")
				assert.Len(t, o.Attempts, int(o.LockVersion))
			}
		})
	}
	for i := range 30 {
		c := r.load("A")
		require.Len(t, c.Attempts, i)
		_, _, err := c.StartAttempt(false, payment.Attempt{AttemptNo: fmt.Sprint(i), Gateway: fmt.Sprint(i)})
		require.NoError(t, err)
		require.NoError(t, r.Commit(t.Context(), c, nil, nil))
	}
	done()
	readers.Wait()
}
