// Package testenv gives tests their servers. With ORDERD_TEST_MYSQL and ORDERD_TEST_REDIS set
// those are real; without, the embedded ones stand in.
package testenv

import (
	"crypto/rand"
	"database/sql"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// HasMySQL reports whether this run has a real MySQL.
func HasMySQL() bool { return os.Getenv("ORDERD_TEST_MYSQL") != "" }

func needMySQL(t testing.TB) {
	t.Helper()
	if !HasMySQL() {
		t.Skip("needs ORDERD_TEST_MYSQL")
	}
}

// MySQL returns the DSN of a new, empty database, or skips the test.
func MySQL(t testing.TB) string {
	t.Helper()
	needMySQL(t)
	config := createDatabase(t)
	t.Cleanup(func() { execDirectly(t, "", "DROP DATABASE "+config.DBName) })
	config.Addr = Entrance(t, config.Addr, config.DBName)
	return config.FormatDSN()
}

func createDatabase(t testing.TB) *mysql.Config {
	t.Helper()
	name := "orderd_test_" + strings.ToLower(rand.Text())
	execDirectly(t, "", "CREATE DATABASE "+name)
	return locate(t, name)
}

// locate says how to reach a database on the run's MySQL, never through Vitess.
func locate(t testing.TB, database string) *mysql.Config {
	t.Helper()
	config, err := mysql.ParseDSN(os.Getenv("ORDERD_TEST_MYSQL"))
	require.NoError(t, err)
	config.DBName = database
	return config
}

// connectDirectly returns connections for the caller to close.
func connectDirectly(t testing.TB, database string) *sql.DB {
	t.Helper()
	conns, err := sql.Open("mysql", locate(t, database).FormatDSN())
	require.NoError(t, err)
	return conns
}

func execDirectly(t testing.TB, database string, statements ...string) {
	t.Helper()
	conns := connectDirectly(t, database)
	defer conns.Close()
	for _, statement := range statements {
		_, err := conns.Exec(statement)
		require.NoError(t, err)
	}
}

// Root returns the top of the repository.
func Root() string {
	return root
}

// Source paths would not do, since -trimpath cuts them.
var root = func() string {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(string(goMod))
}()

// Node returns a command that runs a script of test/node, where the npm packages that
// cross-check our signatures are installed. Without them it skips the test, except in CI.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	dir := filepath.Join(Root(), "test", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		Missing(t, "npm ci in test/node")
	}
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	return cmd
}

// Program returns the path of a program on PATH. Without it it skips the test, except in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// Missing skips a test that lacks a tool. .ci/run installs every tool and sets
// ORDERD_TEST_STRICT, so that there a skip cannot pass for a success.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("ORDERD_TEST_STRICT") != "" {
		t.Fatal("needs " + what)
	}
	t.Skip("needs " + what)
}

// FreeAddr returns a loopback address that nothing listened on a moment ago.
func FreeAddr(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// RunSeeded is a TestMain that fixes the seed of property tests; -rapid.seed overrides it.
func RunSeeded(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
