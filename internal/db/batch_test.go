package db_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/db"
	"orderd/internal/db/dbtest"
)

type product struct {
	db.Serial
	SKU, Name, Currency        string
	UnitAmount, Stock, Version int64
}

var products = &db.Table[product]{
	Index: "uk_sku", Columns: []string{"sku"}, Guard: "stock", Key: func(p product) db.Key { return db.Key{p.SKU} },
}

// add counts a product up, and makes it if need be.
func add(tx *db.Tx, sku string, units int64) error {
	_, found, err := products.Get(tx, db.Key{sku})
	if err != nil {
		return err
	}
	if !found {
		return products.Insert(tx, product{SKU: sku, Stock: units})
	}
	_, err = products.Update(tx, db.Key{sku}, func(p *product) { p.Stock += units })
	return err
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

func TestWhatBefallsOneMemberOfABatchSparesTheOthers(t *testing.T) {
	options := dbtest.Options(t)
	instances := []*db.DB{dbtest.Open(t, options), dbtest.Open(t, options)}
	refusal := errors.New("refused")
	gone, cancel := context.WithCancel(t.Context())
	cancel()

	const rounds = 30
	var callers sync.WaitGroup
	for i := range rounds {
		d, sku := instances[i%2], fmt.Sprint(i%3)
		callers.Go(func() {
			assert.NoError(t, d.Batch(t.Context(), func(tx *db.Tx) error { return add(tx, sku, int64(1+i%3)) }))
		})
		callers.Go(func() {
			assert.ErrorIs(t, d.Batch(t.Context(), func(tx *db.Tx) error { return errors.Join(add(tx, sku, 1000), refusal) }), refusal)
		})
		callers.Go(func() {
			defer func() { _ = recover() }() // alone, it panics on its own goroutine
			assert.Error(t, d.Batch(t.Context(), func(tx *db.Tx) error { _ = add(tx, sku, 1000); panic("bug") }))
		})
		callers.Go(func() { assert.Error(t, d.Batch(gone, func(tx *db.Tx) error { return add(tx, sku, 1000) })) })
		callers.Go(func() { // breaks a CHECK, which only the database notices
			assert.Error(t, d.Batch(t.Context(), func(tx *db.Tx) error { return add(tx, fmt.Sprint("bad", i), -1) }))
		})
		callers.Go(func() { // needs a transaction of its own
			assert.NoError(t, d.Batch(t.Context(), func(tx *db.Tx) error {
				if err := add(tx, "sql", 1); err != nil {
					return err
				}
				return tx.SQL().Where("sku = 'sql'").Take(&product{}).Error
			}))
		})
	}
	callers.Wait()
	require.Equal(t, map[string]int64{"0": 10, "1": 20, "2": 30, "sql": rounds}, stocks(t, instances[0]))
}

func TestAnUpdateRequiresItsGuardToBeAsRead(t *testing.T) {
	d := dbtest.Open(t, dbtest.Options(t))
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error { return add(tx, "a", 5) }))
	err := d.Tx(t.Context(), func(tx *db.Tx) error {
		return errors.Join(products.Lock(tx, db.Key{"a"}), tx.SQL().Exec("UPDATE products SET stock = 0").Error, add(tx, "a", -1))
	})
	require.ErrorContains(t, err, "changed after it was read")
	require.EqualValues(t, 5, stocks(t, d)["a"])
}

func TestInstancesThatStartTogetherAgreeOnWhoTheyAre(t *testing.T) {
	options, ids := dbtest.Options(t), make([]string, 4)
	var starts sync.WaitGroup
	for i := range ids {
		starts.Go(func() {
			if d, err := db.Open(t.Context(), options); assert.NoError(t, err) {
				ids[i] = d.ID
				assert.NoError(t, d.Close())
			}
		})
	}
	starts.Wait()
	require.Equal(t, []string{ids[0], ids[0], ids[0], ids[0]}, ids)
}

func TestTheDataFolderMayHaveAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my shop #1 100%")
	dbtest.Open(t, db.Options{Dir: dir, Migrate: true})
	require.FileExists(t, filepath.Join(dir, db.FileName))
}
