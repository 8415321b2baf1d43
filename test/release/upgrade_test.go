package release

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/platform/testenv"
)

// These two take turns, because they share the receiver's port.

func TestUpgradeOnSQLite(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		data := t.TempDir()
		stored := readPacked(t, filepath.Join(folder, sqliteFile))
		require.NoError(t, os.WriteFile(filepath.Join(data, "orderd.db"), stored, 0o600))
		checkUpgrade(t, filepath.Join(folder, sqliteRecording), apptest.Env{"ORDERD_DATA": data})
	})
}

func TestUpgradeOnMySQL(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		dsn := testenv.MySQL(t)
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		config.MultiStatements = true
		database, err := sql.Open("mysql", config.FormatDSN())
		require.NoError(t, err)
		defer database.Close()
		_, err = database.Exec(string(readPacked(t, filepath.Join(folder, mysqlFile))))
		require.NoError(t, err)
		// Every copy of the dump has one identity, so in a shared Redis they would share a cache.
		redisURL, _ := testenv.OwnRedis(t)
		checkUpgrade(t, filepath.Join(folder, mysqlRecording), apptest.Env{"ORDERD_MYSQL": dsn, "ORDERD_REDIS": redisURL})
	})
}

// settings are those that a stored database depends on.
func settings() map[string]string {
	return map[string]string{
		"ORDERD_PUBLIC_URL":     publicURL,
		"ORDERD_WEBHOOK_URLS":   webhookURL,
		"ORDERD_WEBHOOK_SECRET": webhookSecret,
		"ORDERD_SANDBOX":        "true",
		"ORDERD_SETTLE_AT":      "00:00",
		"ORDERD_TIME_ZONE":      "UTC",
	}
}

// upgrade is today's code on a release's database.
type upgrade struct {
	*apptest.Deployment
	t        *testing.T
	released recording
	receiver *receiver
}

func checkUpgrade(t *testing.T, recordingFile string, storage apptest.Env) {
	u := upgrade{
		t:        t,
		released: decode[recording](t, string(readPacked(t, recordingFile))),
		receiver: startReceiver(t),
	}
	// The first instance has an empty database, so that the stored one never sees today's date.
	u.Deployment = apptest.Start(t, apptest.Env{"ORDERD_MYSQL": "", "ORDERD_REDIS": ""})
	u.Stop()
	u.Advance(time.Until(u.released.At))
	u.restoreProvider()
	u.AddInstance(settings(), storage)

	u.checkReads("after the upgrade")
	u.checkReplays()
	u.checkReads("after the replays")
	assert.Equal(t, http.StatusSeeOther, signIn().send(t, u.App().URL()).Status, "the operator's password")
	u.Audit()

	u.Advance(dueWithin)
	u.checkBackgroundWork()
	u.checkWaitingWork()
	u.checkWebhooks()
	u.checkReplays()
	assert.Subset(t, seriesOf(t, string(u.Get("/metrics").Body)), u.released.Metrics, "a released metric is gone")
	u.checkSearchAndErasure()
}

func (u upgrade) restoreProvider() {
	for _, a := range u.released.Attempts {
		booked := gatewaytest.Attempt{AttemptNo: a.AttemptNo, OrderNo: a.OrderNo, Amount: a.Amount, Currency: currency}
		require.NoError(u.t, u.Provider.BookAttempt(booked))
		if a.Paid {
			_, err := u.Provider.BookPayment(a.AttemptNo)
			require.NoError(u.t, err)
		}
	}
	for _, r := range u.released.Refunds {
		_, _, err := u.Provider.BookRefund(r.RefundNo, r.PayNo, r.Amount)
		require.NoError(u.t, err)
	}
}

// checkReads runs while none of the stored work is due, so the answers cannot have moved on.
func (u upgrade) checkReads(when string) {
	require.NotEmpty(u.t, u.released.Reads)
	for _, read := range u.released.Reads {
		if findsAPayment(read.Request.Path) {
			continue
		}
		got := read.Request.send(u.t, u.App().URL())
		if !assert.Equal(u.t, read.Answer.Status, got.Status, "%s, %s: %s", when, read.Request, got.Body) {
			continue
		}
		switch {
		case read.Shows != "":
			assert.Contains(u.t, got.Body, read.Shows, "%s, %s", when, read.Request)
		case got.Status == http.StatusOK:
			losses := lost("", decode[any](u.t, read.Answer.Body), decode[any](u.t, got.Body))
			assert.Empty(u.t, losses, "%s, %s", when, read.Request)
		}
		if read.Answer.ETag != "" {
			assert.Equal(u.t, read.Answer.ETag, got.ETag, "%s, %s", when, read.Request)
		}
	}
}

// findsAPayment is true of two checkout pages. A visit asks the gateway, and so would pay their orders.
func findsAPayment(path string) bool {
	return strings.HasPrefix(path, "/checkout/"+paidUnheard+"/") || strings.HasPrefix(path, "/checkout/"+sandboxUnheard+"/")
}

func (u upgrade) checkReplays() {
	require.NotEmpty(u.t, u.released.Writes)
	for _, write := range u.released.Writes {
		got := write.Request.send(u.t, u.App().URL())
		assert.Equal(u.t, write.Answer.Status, got.Status, write.Request)
		assert.Equal(u.t, write.Answer.ETag, got.ETag, write.Request)
		assert.Equal(u.t, write.Answer.Body, got.Body, write.Request)
		assert.True(u.t, strings.HasPrefix(got.Location, write.Answer.Location), "%s leads to %s", write.Request, got.Location)
		// Any other layer would mean that the key was not recognised, and the request ran again.
		assert.Contains(u.t, []string{"record", "cache"}, got.header.Get("Idempotency-Layer"), write.Request)
	}
}
