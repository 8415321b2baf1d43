//go:build unix

package release

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// recorder drives a release's binary, and notes what a later version must still do.
type recorder struct {
	*rig.Deployment
	recording
	t        *testing.T
	database *sql.DB
	receiver *receiver
	instance *rig.Instance

	// The credentials that the story leaves, as request headers.
	reader, revoked, customer, session header
}

// TestRecord is run by scripts/record-release, which names the folder and the binary.
func TestRecord(t *testing.T) {
	folder := os.Getenv("ORDERD_TEST_RECORD")
	if folder == "" {
		t.Skip("only scripts/record-release runs this")
	}
	t.Run("SQLite", func(t *testing.T) { recordSQLite(t, folder) })
	t.Run("MySQL", func(t *testing.T) { recordMySQL(t, folder) })
}

func recordSQLite(t *testing.T, folder string) {
	data := t.TempDir()
	r := newRecorder(t, rig.Env{"ORDERD_DATA": data}, "sqlite", filepath.Join(data, "orderd.db")+"?_pragma=busy_timeout(5000)")
	r.playStory()
	r.requireRowsIn("SELECT name FROM sqlite_master WHERE type = 'table'")

	backup := filepath.Join(t.TempDir(), "backup.db")
	r.run("backup", backup)
	stored, err := os.ReadFile(backup)
	require.NoError(t, err)
	writePacked(t, filepath.Join(folder, "sqlite"+sqliteSuffix), stored)
	r.finish(filepath.Join(folder, "sqlite"+recordingSuffix))
}

func recordMySQL(t *testing.T, folder string) {
	require.True(t, testenv.HasMySQL(), "needs ORDERD_TEST_MYSQL")
	dsn := testenv.MySQL(t)
	redisURL, _ := testenv.OwnRedis(t)
	r := newRecorder(t, rig.Env{"ORDERD_MYSQL": dsn, "ORDERD_REDIS": redisURL}, "mysql", dsn)
	r.playStory()
	r.requireRowsIn("SHOW TABLES")

	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(config.Addr)
	require.NoError(t, err)
	dump := exec.Command("mysqldump", "--no-defaults", "--protocol=tcp", "--host="+host, "--port="+port, "--user="+config.User,
		"--single-transaction", "--skip-comments", "--hex-blob", "--set-gtid-purged=OFF", config.DBName)
	dump.Env = append(os.Environ(), "MYSQL_PWD="+config.Passwd)
	dump.Stderr = t.Output()
	stored, err := dump.Output()
	require.NoError(t, err)
	writePacked(t, filepath.Join(folder, "mysql"+mysqlSuffix), stored)
	r.finish(filepath.Join(folder, "mysql"+recordingSuffix))
}

func newRecorder(t *testing.T, storage rig.Env, driver, dsn string) *recorder {
	env := settings()
	maps.Copy(env, storage)
	// Work that has been tried once then rests, long enough to be stored and later to be read.
	env["ORDERD_RETRY_BASE"] = "10m"
	r := &recorder{t: t, receiver: startReceiver(t), Deployment: rig.Deploy(t, env)}
	r.instance = r.Add(nil)
	var err error
	r.database, err = sql.Open(driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.database.Close() })
	return r
}

func (r *recorder) requireRowsIn(tablesQuery string) {
	tables, err := r.database.Query(tablesQuery)
	require.NoError(r.t, err)
	defer tables.Close()
	for tables.Next() {
		var table string
		require.NoError(r.t, tables.Scan(&table))
		if table != "settlement_failures" { // Only Stripe's statements fill it.
			require.NotZero(r.t, r.count(table), "the story leaves no row in %s", table)
		}
	}
	require.NoError(r.t, tables.Err())
}

// count returns the number of rows in what follows FROM.
func (r *recorder) count(from string) (rows int) {
	require.NoError(r.t, r.database.QueryRow("SELECT COUNT(*) FROM "+from).Scan(&rows))
	return rows
}

// finish starts the release again on what has been stored, and saves the recording with what it shows.
func (r *recorder) finish(path string) {
	r.At = time.Now()
	r.Delivered = r.receiver.taken()
	r.noteProvider()
	require.NoError(r.t, r.instance.Start())
	r.readEverything()
	r.Check()
	content, err := json.MarshalIndent(r.recording, "", " ")
	require.NoError(r.t, err)
	writePacked(r.t, path, content)
}

func (r *recorder) noteProvider() {
	books := r.Provider.Books()
	for _, a := range books.Attempts {
		paid, isPaid := books.Payment(a.AttemptNo)
		hold, isHeld := books.Hold(a.AttemptNo)
		noted := providerAttempt{
			AttemptNo: a.AttemptNo,
			OrderNo:   a.OrderNo,
			Amount:    a.Amount,
			PayNo:     cmp.Or(paid.PayNo, hold.PayNo),
			Paid:      isPaid && !isHeld,
			Held:      isHeld,
		}
		if isHeld {
			noted.Captured = paid.Amount
		}
		r.Attempts = append(r.Attempts, noted)
	}
	slices.SortStableFunc(r.Attempts, func(a, b providerAttempt) int {
		return cmp.Or(cmp.Compare(len(a.PayNo), len(b.PayNo)), cmp.Compare(a.PayNo, b.PayNo))
	})
	for _, refund := range books.Refunds {
		r.Refunds = append(r.Refunds, providerRefund{RefundNo: refund.RefundNo, PayNo: refund.PayNo, Amount: refund.Amount, Status: refund.Status})
	}
}

func writePacked(t *testing.T, path string, content []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
