//go:build unix

package main

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
)

// server is a running orderd that has printed its welcome.
type server struct {
	process *os.Process
	url     string
	welcome string
	log     *bufio.Scanner
}

func serve(t *testing.T, dir string, env apptest.Env) server {
	cmd := orderd(t, dir, env, "--listen", "127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	s := server{process: cmd.Process, log: bufio.NewScanner(stderr)}
	for lines := bufio.NewScanner(stdout); !strings.Contains(s.welcome, "-d '") && lines.Scan(); {
		s.welcome += lines.Text() + "\n"
	}
	s.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(s.welcome)
	require.NotEmpty(t, s.url, "it did not start")
	return s
}

func (s server) awaitLog(t *testing.T, text string) {
	for s.log.Scan() {
		if strings.Contains(s.log.Text(), text) {
			return
		}
	}
	t.Fatalf("the log ended without %q", text)
}

func requireEmpty(t *testing.T, dir string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestASlipInNamingTheDatabaseMakesNoOther(t *testing.T) {
	t.Parallel()
	const dsn = "shop:hunter2@tcp(127.0.0.1:1)/orderd"
	blank := filepath.Join(t.TempDir(), "mysql")
	require.NoError(t, os.WriteFile(blank, []byte("\uFEFF\r\n"), 0o600))
	for name, value := range map[string]string{
		"ORDERD_MYSQL_FILE": blank, "ORDERD_MYSQL_DSN": dsn, "ORDERD_MSYQL": dsn, "ORDERD_MYSQL_HOST": "db", "ORDERD_DATA_DIR": "shop",
	} {
		for _, args := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"migrate"}} {
			dir := t.TempDir()
			output := exits(t, exitFailure, orderd(t, dir, apptest.Env{name: value}, args...))
			require.Contains(t, output, name)
			require.NotContains(t, output, "hunter2")
			requireEmpty(t, dir)
		}
	}
}

func TestOtherUnknownVariablesGetAWarning(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), apptest.Env{
		"ORDERD_SHOP_NAM": "Tea", "ORDERD_MYSQL_SERVICE_HOST": "127.0.0.1", "ORDERD_MYSQL_PORT": "tcp://127.0.0.1:1",
	})
	s.awaitLog(t, "ORDERD_SHOP_NAM")
}

func TestOnlyServeAndMigrateCreateADatabase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	commands := [][]string{{"key", "create"}, {"operator", "create", "ada"}, {"webhook", "add", "shop", "http://127.0.0.1:1"}}
	for _, args := range commands {
		require.Contains(t, exits(t, exitFailure, orderd(t, dir, nil, args...)), "there is no database")
		requireEmpty(t, dir)
	}
	exits(t, 0, orderd(t, dir, nil, "migrate"))
	for _, args := range commands {
		exits(t, 0, orderd(t, dir, nil, args...))
	}
}

func TestTheZoneIsTheDatabases(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, start := range []struct {
		env  apptest.Env
		zone string
	}{
		{apptest.Env{"TZ": "Asia/Shanghai"}, "Asia/Shanghai"},
		{apptest.Env{"TZ": "America/New_York"}, "Asia/Shanghai"},
		{apptest.Env{"ORDERD_TIME_ZONE": "Europe/Berlin"}, "Europe/Berlin"},
		{apptest.Env{"TZ": "America/New_York"}, "Europe/Berlin"},
	} {
		require.Contains(t, serve(t, dir, start.env).welcome, start.zone)
	}
}

func TestAServerOutlivesSIGHUP(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), nil)
	require.NoError(t, s.process.Signal(syscall.SIGHUP))
	s.awaitLog(t, "SIGHUP changes nothing")
	ready, err := http.Get(s.url + "/readyz")
	require.NoError(t, err)
	defer ready.Body.Close()
	require.Equal(t, http.StatusOK, ready.StatusCode)
}
