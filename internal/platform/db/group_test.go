package db_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/db"
	"orderd/internal/platform/db/dbtest"
	"orderd/internal/platform/testenv"
)

type product struct {
	db.Serial
	SKU, Name, Currency        string
	UnitAmount, Stock, Version int64
}

// addition adds units to a product. Some amounts stand for a fault.
type addition struct {
	sku   string
	units int64
}

const (
	refused = 1000
	panics  = 2000
)

var errRefused = errors.New("refused")

func (a addition) HotRow() db.HotRow { return db.HotRow{Table: "products", Column: "sku", Key: a.sku} }

func addAll(tx *db.Tx, additions []addition) error {
	for _, a := range additions {
		if err := tx.Exec("UPDATE products SET stock = stock + ? WHERE sku = ?", a.units, a.sku).Error; err != nil {
			return err
		}
		switch a.units {
		case refused:
			return errRefused
		case panics:
			panic("bug")
		}
	}
	return nil
}

func add(sku string, units int64) db.Write {
	return db.Write{db.NewStep("add", addAll, addition{sku, units})}
}

func openWith(t *testing.T, options db.Options, skus ...string) *db.DB {
	d := dbtest.Open(t, options)
	for _, sku := range skus {
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Create(&product{SKU: sku}).Error }))
	}
	return d
}

func stocks(t *testing.T, d *db.DB) map[string]int64 {
	var all []product
	require.NoError(t, d.Read(t.Context()).Find(&all).Error)
	bySKU := map[string]int64{}
	for _, p := range all {
		bySKU[p.SKU] = p.Stock
	}
	return bySKU
}

// hold locks a product from another instance, until release is called.
func hold(t *testing.T, options db.Options, sku string) (release func()) {
	other, held, released := dbtest.Open(t, options), make(chan struct{}), make(chan struct{})
	var holder sync.WaitGroup
	holder.Go(func() {
		assert.NoError(t, other.Tx(t.Context(), func(tx *db.Tx) error {
			err := addAll(tx, []addition{{sku, 0}})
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

func TestWhatBefallsOneWriteOfAGroupSparesTheOthers(t *testing.T) {
	options := dbtest.Options(t)
	instances := []*db.DB{openWith(t, options, "0", "1", "2"), dbtest.Open(t, options)}
	gone, cancel := context.WithCancel(t.Context())
	cancel()

	var callers sync.WaitGroup
	for i := range 30 {
		d, sku := instances[i%2], fmt.Sprint(i%3)
		callers.Go(func() { assert.NoError(t, d.Commit(t.Context(), add(sku, int64(1+i%3)))) })
		callers.Go(func() { assert.ErrorIs(t, d.Commit(t.Context(), add(sku, refused)), errRefused) })
		callers.Go(func() {
			defer func() { _ = recover() }() // Committed apart, it panics on its own goroutine.
			assert.Error(t, d.Commit(t.Context(), add(sku, panics)))
		})
		callers.Go(func() { assert.Error(t, d.Commit(gone, add(sku, 500))) })
		// This one breaks a CHECK, which only the database notices.
		callers.Go(func() { assert.Error(t, d.Commit(t.Context(), add(sku, -100))) })
	}
	callers.Wait()
	require.Equal(t, map[string]int64{"0": 10, "1": 20, "2": 30}, stocks(t, instances[0]))
}

func TestWritesThatWaitTogetherShareAStatement(t *testing.T) {
	d := openWith(t, dbtest.Options(t))
	const writers = 20
	var statements, rows atomic.Int64
	count := func(_ *db.Tx, numbers []int) error {
		statements.Add(1)
		rows.Add(int64(len(numbers)))
		time.Sleep(50 * time.Millisecond) // The others pile up meanwhile.
		return nil
	}
	var callers sync.WaitGroup
	for i := range writers {
		callers.Go(func() { assert.NoError(t, d.Commit(t.Context(), db.Write{db.NewStep("count", count, i)})) })
	}
	callers.Wait()
	require.EqualValues(t, writers, rows.Load())
	require.Less(t, statements.Load(), int64(writers))
}

func TestACallersDeadlineHoldsWhileItsRowIsLocked(t *testing.T) {
	options := dbtest.Options(t)
	d := openWith(t, options, "a")
	release := hold(t, options, "a")
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, d.Commit(brief, add("a", 1)), context.DeadlineExceeded)

	release()
	require.NoError(t, d.Commit(t.Context(), add("a", 10)))
	require.EqualValues(t, 10, stocks(t, d)["a"], "a write whose caller gave up before its turn is left out")
}

func TestALockedRowDelaysOnlyThoseWhoNeedIt(t *testing.T) {
	if !testenv.HasMySQL() {
		t.Skip("SQLite has one writer")
	}
	options := dbtest.Options(t)
	options.PoolSize = 2
	d := openWith(t, options, "locked", "free")
	release := hold(t, options, "locked")

	var waiters, others sync.WaitGroup
	var ended atomic.Int64
	for i := range 200 {
		waiters.Go(func() {
			assert.NoError(t, d.Commit(t.Context(), add("locked", 1)))
			ended.Add(1)
		})
		if i%10 == 0 {
			others.Go(func() { assert.NoError(t, d.Commit(t.Context(), add("free", 1))) })
		}
	}
	others.Wait()
	// The waiters share one connection, so a plain transaction still gets the other.
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return tx.Apply(add("free", 1)) }))
	require.Zero(t, ended.Load(), "all others were done while every waiter still waited")

	release()
	waiters.Wait()
	require.Equal(t, map[string]int64{"locked": 200, "free": 21}, stocks(t, d))
}

func TestASharedReadGivesEachCallerItsOwnRowsAsTheyAreNow(t *testing.T) {
	d := openWith(t, dbtest.Options(t), "0", "1", "2", "3", "4", "5", "6", "7")
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			sku := fmt.Sprint(i)
			for stock := range int64(20) {
				rows, err := db.ReadShared(t.Context(), d, "sku", func(p product) string { return p.SKU }, sku, "none")
				assert.NoError(t, err)
				assert.Equal(t, []product{{Serial: db.Serial{ID: int64(i + 1)}, SKU: sku, Stock: stock}}, rows)
				assert.NoError(t, d.Commit(t.Context(), add(sku, 1)))
			}
		})
	}
	callers.Wait()
}
