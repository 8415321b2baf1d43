package testenv

import (
	"bytes"
	"database/sql"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// HasVitess reports whether this run reaches MySQL through Vitess, as scripts/vitess has it do.
func HasVitess() bool { return os.Getenv("ORDERD_TEST_VITESS") != "" }

// SkipOnVitess is for a test that Vitess cannot run. docs/scaling.md lists them.
func SkipOnVitess(t testing.TB, why string) {
	t.Helper()
	if HasVitess() {
		t.Skip("not on Vitess: " + why)
	}
}

// Entrance returns the address at which orderd is to reach a database. That is MySQL's own, or that
// of a Vitess which serves until the test ends.
func Entrance(t testing.TB, mysqlAddr, database string) string {
	t.Helper()
	if !HasVitess() {
		return mysqlAddr
	}
	addr := FreeAddr(t)
	var log bytes.Buffer
	server := exec.Command(os.Getenv("ORDERD_TEST_VITESS"), "serve", mysqlAddr, database, addr)
	server.Stderr = &log
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if t.Failed() {
			t.Logf("the log of Vitess ends:\n%s", log.Bytes()[max(0, log.Len()-1000):])
		}
	})

	conns, err := sql.Open("mysql", "root@tcp("+addr+")/"+database)
	require.NoError(t, err)
	defer conns.Close()
	require.Eventually(t, func() bool {
		_, err := conns.Exec("SHOW TABLES")
		return err == nil
	}, 2*time.Minute, 50*time.Millisecond, "Vitess did not come up")
	return addr
}
