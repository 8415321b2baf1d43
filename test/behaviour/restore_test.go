package behaviour

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/db"
	"orderd/internal/platform/errs"
	"orderd/internal/platform/testenv"
)

// startRestorable runs on the embedded database, and on a Redis that outlives its instances.
func startRestorable(t *testing.T) *Deployment {
	redisURL, _ := testenv.OwnRedis(t)
	return Start(t, Env{"ORDERD_MYSQL": "", "ORDERD_REDIS": redisURL, "ORDERD_ORDER_TTL": "1000h"})
}

// backUp returns a function that stops the deployment, and starts it on the backup.
func backUp(t *testing.T, d *Deployment) (restore func()) {
	folder := t.TempDir()
	require.NoError(t, d.DB().Backup(t.Context(), filepath.Join(folder, db.FileName)))
	return func() {
		d.Stop()
		d.AddInstance(Env{"ORDERD_DATA": folder})
	}
}

// replicate returns a function that puts every table back as it is now, under the running instances.
func replicate(t *testing.T, d *Deployment) (failOver func()) {
	var tables []string
	for _, table := range gatewaytest.Must(d.DB().Read(t.Context()).Migrator().GetTables()) {
		if table != "sqlite_sequence" {
			d.Exec("CREATE TABLE replica_" + table + " AS SELECT * FROM " + table)
			tables = append(tables, table)
		}
	}
	return func() {
		require.NoError(t, d.DB().Tx(t.Context(), func(tx *db.Tx) error {
			for _, table := range tables {
				if err := tx.Exec("DELETE FROM " + table).Error; err != nil {
					return err
				}
				if err := tx.Exec("INSERT INTO " + table + " SELECT * FROM replica_" + table).Error; err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

func TestAWriteThatARestoreLostIsMadeAgain(t *testing.T) {
	t.Parallel()
	d := startRestorable(t)
	kept := d.Post("/api/orders", NewOrder(), KeyHeader, "kept").Is(201)
	d.Stock("cup", 5)
	d.Do("PUT", "/api/sales/s", saleOf("cup", 1)).Is(200)
	token := Decode[api.Token](d.Get("/api/order/token")).Token

	for name, write := range map[string]func() Reply{
		"an order": func() Reply { return d.Post("/api/orders", NewOrder(), KeyHeader, "lost") },
		"a form":   func() Reply { return d.Post("/api/order/create", NewOrder(), "Idempotent-Token", token) },
		"a write of no event": func() Reply {
			return d.Post("/api/orders/"+Decode[api.Order](kept).OrderNo+"/notes", Object{"text": "x"}, KeyHeader, "n")
		},
	} {
		restore := backUp(t, d)
		write().Is(201)
		require.True(t, write().Replayed(), name)
		restore()
		assert.False(t, write().Is(201).Replayed(), name)
		assert.True(t, write().Replayed(), name)
	}
	require.Equal(t, 3, d.Count("orders"))
	require.Equal(t, kept.Body, d.Post("/api/orders", NewOrder(), KeyHeader, "kept").Is(201).Body)

	restore := backUp(t, d)
	buy(d, "lost").Is(201)
	buy(d, "next").Refused(errs.SoldOut)
	restore()
	d.Await("the lost buyer's unit is on sale again", func() bool { return buy(d, "next").Status == 201 })
}

func TestARestartThatLosesNothingKeepsTheCache(t *testing.T) {
	t.Parallel()
	d := startRestorable(t)
	create := func() Reply { return d.Post("/api/orders", NewOrder(), KeyHeader, "k").Is(201) }
	create()
	create()
	backUp(t, d)()
	require.EqualValues(t, errs.LayerCache, create().Header.Get("Idempotency-Layer"))
}

func TestAWriteThatAFailoverLostIsMadeAgain(t *testing.T) {
	t.Parallel()
	redisURL, _ := testenv.OwnRedis(t)
	d := startTwo(t, Env{"ORDERD_REDIS": redisURL})
	d.Damaged = true // The stand-in for a replica is not one moment's copy.
	failOver := replicate(t, d)
	create := func() Reply {
		return d.Post("/api/orders", NewOrder(Object{"order_no": "lost"}), KeyHeader, "k").Is(201)
	}
	create()
	failOver()
	d.Create() // Later writes must not hide the loss.
	d.Await("the retry makes it again", func() bool {
		create()
		return d.Count("orders WHERE order_no = 'lost'") == 1
	})
}

func TestACursorThatARestoreLostIsRefused(t *testing.T) {
	t.Parallel()
	d := startRestorable(t)
	create := func(orderNos ...string) {
		for _, orderNo := range orderNos {
			d.Create(Object{"order_no": orderNo})
		}
	}
	ordersAfter := func(cursor string) (orderNos []string) {
		for _, e := range feed(d, cursor).Data {
			orderNos = append(orderNos, *e.OrderNo)
		}
		return orderNos
	}
	resumeOf := func(cursor string) string {
		reply := d.Get("/api/events?cursor=" + cursor).Is(409)
		reply.Refused(errs.CursorLost)
		return Decode[api.Problem](reply).ResumeCursor
	}
	create("old1", "old2", "old3")
	d.Advance(2 * time.Hour)
	create("kept")
	kept := feed(d, "").NextCursor
	restore := backUp(t, d)
	create("lost1", "lost2")
	lost := feed(d, kept).NextCursor
	restore()

	assert.Equal(t, []string{"kept"}, ordersAfter(resumeOf(lost)))
	assert.Equal(t, "0", resumeOf("6"), "a plain number has no time to go by")
	create("new1", "new2", "new3")
	assert.Equal(t, []string{"kept", "new1", "new2", "new3"}, ordersAfter(resumeOf(lost)))
	assert.Equal(t, []string{"new1", "new2", "new3"}, ordersAfter(kept))
	assert.Equal(t, []string{"new3"}, ordersAfter("6"))
	for _, cursor := range []string{"x", "-1", "1.", "1.evt_1", "1.evt_1_1x", ".evt_1_1"} {
		d.Get("/api/events?cursor=" + cursor).Refused(errs.InvalidRequest)
	}

	orderd := gatewaytest.Must(api.Connect(api.Config{BaseURL: d.App().URL(), Bearer: AdminKey}))
	var failure *api.Error
	for _, err := range api.Feed(t.Context(), orderd, api.ListEventsParams{Cursor: lost}) {
		require.ErrorAs(t, err, &failure)
	}
	require.Equal(t, api.ProblemCodeCursorLost, failure.Code)
	require.Equal(t, resumeOf(lost), failure.ResumeCursor)
}
