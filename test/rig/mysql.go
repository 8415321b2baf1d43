//go:build unix

package rig

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// MySQL is a server of the test's own, which flushes its log at every commit.
type MySQL struct {
	*Process
	Admin   *sql.DB
	DataDir string
}

// DSN names the database that CreateDatabase makes, on a server or on a proxy before it.
func DSN(addr string) string { return "root@tcp(" + addr + ")/orderd" }

func mysqldOptions(dataDir string) []string {
	options := []string{"--no-defaults", "--datadir=" + dataDir}
	if me, err := user.Current(); err == nil {
		options = append(options, "--user="+me.Username)
	}
	return options
}

// emptyDataDir is made once, because copying it is much quicker than making it.
// ORDERD_TEST_MYSQL_TEMPLATE names a place to keep it between runs.
var emptyDataDir = sync.OnceValues(func() (string, error) {
	dir := cmp.Or(os.Getenv("ORDERD_TEST_MYSQL_TEMPLATE"), filepath.Join(scratch, "mysql"))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if output, err := exec.Command("mysqld", append(mysqldOptions(dir), "--initialize-insecure")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("mysqld --initialize-insecure: %w\n%s", err, output)
	}
	return dir, os.Remove(filepath.Join(dir, "auto.cnf")) // so that each copy gets its own identity
})

// StartMySQL starts mysqld with any further options.
func StartMySQL(t testing.TB, options ...string) *MySQL {
	t.Helper()
	mysqld, dir := testenv.Program(t, "mysqld"), t.TempDir()
	empty, err := emptyDataDir()
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS(empty)))
	return startSQLServer(t, mysqld, dir, append(options, "--mysqlx=OFF", "--sync-binlog=1"))
}

// StartMariaDB starts the MariaDB that is installed or unpacked under base, such as /usr.
func StartMariaDB(t testing.TB, base string) *MySQL {
	t.Helper()
	dir := t.TempDir()
	options := append(mysqldOptions(dir), "--basedir="+base, "--auth-root-authentication-method=normal", "--skip-test-db")
	output, err := exec.Command(filepath.Join(base, "bin", "mariadb-install-db"), options...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return startSQLServer(t, filepath.Join(base, "sbin", "mariadbd"), dir, []string{"--basedir=" + base})
}

func startSQLServer(t testing.TB, program, dir string, options []string) *MySQL {
	t.Helper()
	config := mysql.NewConfig()
	config.User, config.Addr, config.Logger = "root", FreeAddr(), &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	admin := sql.OpenDB(connector)
	t.Cleanup(func() { _ = admin.Close() })
	return &MySQL{Admin: admin, DataDir: dir, Process: startProcess(t, &Process{
		Addr: config.Addr, ready: func() bool { return admin.Ping() == nil },
		command: slices.Concat([]string{program}, mysqldOptions(dir), options, []string{
			"--bind-address=127.0.0.1", "--port=" + Port(config.Addr), "--socket=sql.sock", "--max-connections=1000",
			"--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=512M",
		}),
	})}
}

// CreateDatabase makes the database that DSN names.
func (m *MySQL) CreateDatabase(t testing.TB) {
	t.Helper()
	m.Exec(t, "CREATE DATABASE orderd")
}

// Exec runs statements as root.
func (m *MySQL) Exec(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := m.Admin.Exec(statement)
		require.NoError(t, err, statement)
	}
}
