package testenv

import (
	"bytes"
	"database/sql"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// HasVitess reports whether this run reaches MySQL through Vitess, as scripts/vitess has it do.
func HasVitess() bool { return os.Getenv("ORDERD_TEST_VITESS") != "" }

// Entrance returns the address at which orderd is to reach a database. That is MySQL's own, or that
// of a Vitess which serves until the test ends.
func Entrance(t testing.TB, mysqlAddr, database string) string {
	t.Helper()
	if !HasVitess() {
		return mysqlAddr
	}
	server := startVitess(t, mysqlAddr, database)
	t.Cleanup(func() { server.stop(t) })
	return server.addr
}

// vitess serves one database until it is stopped, or the tests' process ends.
type vitess struct {
	addr    string
	process *exec.Cmd
	log     bytes.Buffer
}

func startVitess(t testing.TB, mysqlAddr, database string) *vitess {
	t.Helper()
	v := &vitess{addr: FreeAddr(t)}
	v.process = exec.Command(os.Getenv("ORDERD_TEST_VITESS"), "serve", mysqlAddr, database, v.addr)
	v.process.Stderr = &v.log
	require.NoError(t, v.process.Start())

	conns, err := sql.Open("mysql", "root@tcp("+v.addr+")/"+database)
	require.NoError(t, err)
	defer conns.Close()
	answers := func() bool {
		_, err := conns.Exec("SHOW TABLES")
		return err == nil
	}
	if !assert.Eventually(t, answers, 2*time.Minute, 50*time.Millisecond, "Vitess did not come up") {
		v.stop(t)
		t.FailNow()
	}
	return v
}

func (v *vitess) stop(t testing.TB) {
	_ = v.process.Process.Kill()
	_ = v.process.Wait()
	if t.Failed() {
		t.Logf("the log of Vitess ends:\n%s", v.log.Bytes()[max(0, v.log.Len()-1000):])
	}
}
