package release

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/glebarez/go-sqlite"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
	"orderd/internal/payment"
	"orderd/internal/platform/testenv"
	"orderd/test/release/changelog"
)

// These two take turns, because they share the receiver's port.

func TestUpgradeOnSQLite(t *testing.T) {
	eachDatabase(t, sqliteSuffix, func(t *testing.T, stored []byte, recordingFile string) {
		data := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(data, "orderd.db"), stored, 0o600))
		database, err := sql.Open("sqlite", filepath.Join(data, "orderd.db")+"?_pragma=busy_timeout(30000)&_txlock=immediate")
		require.NoError(t, err)
		defer database.Close()
		checkShutOut(t, database, func() { checkUpgrade(t, recordingFile, apptest.Env{"ORDERD_DATA": data}) })
	})
}

func TestUpgradeOnMySQL(t *testing.T) {
	eachDatabase(t, mysqlSuffix, func(t *testing.T, stored []byte, recordingFile string) {
		dsn := testenv.MySQL(t)
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		config.MultiStatements = true
		database, err := sql.Open("mysql", config.FormatDSN())
		require.NoError(t, err)
		defer database.Close()
		_, err = database.Exec(string(stored))
		require.NoError(t, err)
		// Every copy of the dump has one identity, so in a shared Redis they would share a cache.
		redisURL, _ := testenv.OwnRedis(t)
		storage := apptest.Env{"ORDERD_MYSQL": dsn, "ORDERD_REDIS": redisURL}
		checkShutOut(t, database, func() { checkUpgrade(t, recordingFile, storage) })
	})
}

// eachDatabase runs a check on every recorded database of one engine.
func eachDatabase(t *testing.T, suffix string, check func(t *testing.T, stored []byte, recordingFile string)) {
	eachRelease(t, func(t *testing.T, folder string) {
		files, err := filepath.Glob(filepath.Join(folder, "*"+suffix))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			name := strings.TrimSuffix(file, suffix)
			t.Run(filepath.Base(name), func(t *testing.T) { check(t, readPacked(t, file), name+recordingSuffix) })
		}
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
	folder   string
	released recording
	receiver *receiver
}

func checkUpgrade(t *testing.T, recordingFile string, storage apptest.Env) {
	u := upgrade{
		t:        t,
		folder:   filepath.Dir(recordingFile),
		released: decode[recording](t, string(readPacked(t, recordingFile))),
		receiver: startReceiver(t),
	}
	// The first instance has an empty database, so that the stored one never sees today's date.
	u.Deployment = apptest.Start(t, apptest.Env{"ORDERD_MYSQL": "", "ORDERD_REDIS": ""})
	u.Stop()
	u.Advance(time.Until(u.released.At))
	u.restoreProvider()
	u.AddInstance(settings(), storage)
	u.renewCustomerToken()

	u.checkReads("after the upgrade")
	u.checkReplays()
	u.checkReads("after the replays")
	assert.Equal(t, http.StatusSeeOther, signIn().send(t, u.App().URL()).Status, "the operator's password")
	if u.folder != firstRelease {
		u.dismissOversold()
	}
	u.Audit()

	u.Advance(dueWithin)
	u.checkBackgroundWork()
	u.checkWaitingWork()
	if u.folder != firstRelease { // It had no parcels, credit or holds.
		u.checkHalfDoneOrders()
	}
	u.checkWebhooks()
	u.checkReplays()
	u.checkMetrics()
	u.checkSearchAndErasure()
}

// restoreProvider books everything again in its order, so that it gets the number that it had.
func (u upgrade) restoreProvider() {
	for _, a := range u.released.Attempts {
		booked := gatewaytest.Attempt{AttemptNo: a.AttemptNo, OrderNo: a.OrderNo, Amount: a.Amount, Currency: currency, ManualCapture: a.Held}
		require.NoError(u.t, u.Provider.BookAttempt(booked))
		if a.Paid {
			gatewaytest.Must(u.Provider.BookPayment(a.AttemptNo))
		}
		if a.Held {
			require.Equal(u.t, a.PayNo, gatewaytest.Must(u.Provider.BookHold(a.AttemptNo, gatewaytest.HoldLife)).PayNo)
		}
		if a.Captured > 0 {
			gatewaytest.Must(u.Provider.BookCapture(a.AttemptNo, a.Captured))
		}
	}
	for _, r := range u.released.Refunds {
		_, _, err := u.Provider.BookRefund(r.RefundNo, r.PayNo, r.Amount)
		require.NoError(u.t, err)
		gatewaytest.Must(u.Provider.BookRefundEnd(r.RefundNo, cmp.Or(r.Status, payment.RefundSucceeded)))
	}
}

var everyScope = []string{"read", "pay", "order", "metadata"}

// renewCustomerToken gives the recorded customer a new token, since the release's may have ended at the
// upgrade. Their keys must replay all the same.
func (u upgrade) renewCustomerToken() {
	minted := u.Post("/api/customer-tokens", object{"customer_id": "客户-8", "scopes": everyScope}).Is(http.StatusCreated)
	for _, e := range slices.Concat(u.released.Reads, u.released.Writes) {
		if strings.HasPrefix(e.Request.Header["Authorization"], "Bearer odc_") {
			e.Request.Header["Authorization"] = "Bearer " + apptest.Decode[api.Token](minted).Token
		}
	}
}

// checkReads runs while none of the stored work is due, so the answers cannot have moved on.
func (u upgrade) checkReads(when string) {
	require.NotEmpty(u.t, u.released.Reads)
	var breaks []changelog.Break
	for _, read := range u.released.Reads {
		if findsAPayment(read.Request.Path) || read.Request.Path == newestCase {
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
			losses := lost("", decode[any](u.t, read.Answer.Body), withoutOversold(decode[any](u.t, got.Body)))
			for _, l := range losses {
				l.What = fmt.Sprintf("%s, %s: %s", when, read.Request, l.What)
				l.Names = append(l.Names, resource.FindString(read.Request.Path))
				breaks = append(breaks, l)
			}
		}
		if read.Answer.ETag != "" {
			assert.Equal(u.t, read.Answer.ETag, got.ETag, "%s, %s", when, read.Request)
		}
	}
	checkNamed(u.t, u.folder, breaks)
}

// resource is the start of a path, such as /api/orders.
var resource = regexp.MustCompile(`^/api/[a-z-]+`)

func (u upgrade) checkMetrics() {
	today := seriesOf(u.t, string(u.Get("/metrics").Body))
	var breaks []changelog.Break
	for _, series := range u.released.Metrics {
		if !slices.Contains(today, series) {
			name, _, _ := strings.Cut(series, " ")
			breaks = append(breaks, changelog.Break{What: series + " is gone", Names: []string{name}})
		}
	}
	checkNamed(u.t, u.folder, breaks)
}

// findsAPayment is true of three checkout pages. A visit asks the gateway, and so would pay their orders.
func findsAPayment(path string) bool {
	return slices.ContainsFunc([]string{paidUnheard, sandboxUnheard, captureUnheard}, func(orderNo string) bool {
		return strings.HasPrefix(path, "/checkout/"+orderNo+"/")
	})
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
