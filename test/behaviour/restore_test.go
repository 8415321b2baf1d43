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
