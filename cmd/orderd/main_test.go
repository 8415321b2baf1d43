package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"orderd/internal/app"
	"orderd/internal/app/apptest"
	"orderd/internal/platform/testenv"
)

// The test binary is also the program, so that these tests need no second build.
func TestMain(m *testing.M) {
	if os.Getenv("BE_ORDERD") != "" {
		main()
		return
	}
	m.Run()
}

func orderd(t *testing.T, dir string, env apptest.Env, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(append(os.Environ(), "BE_ORDERD=1"), func(v string) bool { return strings.HasPrefix(v, "ORDERD_") })
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// exits runs a command to its end, and returns all that it printed.
func exits(t *testing.T, status int, cmd *exec.Cmd) string {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

func readDoc(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	require.NoError(t, err)
	return string(content)
}

func TestTheWelcomeAndTheReadmeWalkThroughWork(t *testing.T) {
	t.Parallel()
	bash, dir := testenv.Program(t, "bash"), t.TempDir()
	testenv.Program(t, "curl")
	server := orderd(t, dir, apptest.Env{"ORDERD_LISTEN": "127.0.0.1:0"})
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	var welcome string
	for lines := bufio.NewScanner(stdout); !strings.Contains(welcome, "-d '") && lines.Scan(); {
		welcome += lines.Text() + "\n"
	}
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(welcome)
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), bash, "-euo", "pipefail", "-c", script)
		cmd.Dir = dir
		return exits(t, 0, cmd)
	}

	try := welcome[strings.Index(welcome, "curl"):]
	require.Contains(t, shell(try), "201 Created")
	require.Contains(t, shell(try), "Idempotent-Replayed: true")

	walk := regexp.MustCompile("(?s)```sh\n(api\\(\\).*?)```").FindStringSubmatch(readDoc(t, "README.md"))[1]
	output := shell(strings.ReplaceAll(walk, "127.0.0.1:8080", address))
	require.NotContains(t, output, `"code"`)
	require.Equal(t, 2, strings.Count(output, `"status":"SHIPPED"`), output)
	require.Equal(t, 2, strings.Count(output, "Idempotent-Replayed: true"), output)
	require.Contains(t, output, `"disposition":"applied"`)
	exits(t, 0, orderd(t, dir, nil, "check"))
}

func TestTheDemoHolds(t *testing.T) {
	t.Parallel()
	output := exits(t, 0, orderd(t, t.TempDir(), nil, "demo"))
	for _, layer := range []string{"token", "cache", "record", "unique-index", "version", "pay-no", "state", "lock", "sold_out"} {
		require.Regexp(t, ` `+layer+` \d+`, output)
	}
	for _, layer := range []string{"token", "record", "unique-index", "version", "pay-no", "state", "lock"} {
		require.Regexp(t, `(?m)^`+layer+` .* 50 \w+s +1 \w+ +`+layer+` 49$`, output)
	}
	require.Contains(t, output, "every copy goes to SQL (stopped by record 49)")
}

func TestAWrongSettingStopsTheStartWithOneLine(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	for named, env := range map[string]apptest.Env{
		"ORDERD_TOKEN_TTL":             {"ORDERD_TOKEN_TTL": "soon"},
		"ORDERD_ORDER_TTL":             {"ORDERD_ORDER_TTL": "-1s"},
		"ORDERD_LISTEN":                {"ORDERD_LISTEN": "8080"},
		"ORDERD_API_KEY":               {"ORDERD_API_KEY": secret},
		"ORDERD_API_KEY_FILE":          {"ORDERD_API_KEY_FILE": "absent"},
		"ORDERD_REDIS too":             {"ORDERD_MYSQL": "u:" + secret + "@tcp(127.0.0.1:1)/orderd"},
		"ORDERD_MYSQL":                 {"ORDERD_MYSQL": "u:" + secret, "ORDERD_REDIS": "redis://127.0.0.1:1"},
		"ORDERD_REDIS":                 {"ORDERD_REDIS": "redis://:" + secret + "@127.0.0.1:port"},
		"ORDERD_LOCK_REDIS":            {"ORDERD_LOCK_REDIS": "redis://127.0.0.1:1"},
		"ORDERD_WEBHOOK_SECRET":        {"ORDERD_WEBHOOK_URLS": "http://127.0.0.1:1/" + secret},
		"ORDERD_CUSTOM_GATEWAY_SECRET": {"ORDERD_CUSTOM_GATEWAY_SECRET": secret + "!"},
		"ORDERD_STRIPE_WEBHOOK_SECRET": {"ORDERD_STRIPE_SECRET_KEY": "sk_test_" + secret, "ORDERD_STRIPE_BASE_URL": "http://127.0.0.1:1"},
		"ORDERD_TRUSTED_PROXIES":       {"ORDERD_TRUSTED_PROXIES": "proxy"},
	} {
		cmd := orderd(t, t.TempDir(), env)
		cmd.Env = append([]string{"ORDERD_LISTEN=127.0.0.1:0"}, cmd.Env...)
		output := exits(t, exitFailure, cmd)
		require.Contains(t, output, named)
		require.NotContains(t, output, secret)
		require.Equal(t, 1, strings.Count(output, "\n"), output)
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	manual := readDoc(t, "docs/configuration.md") + readDoc(t, "docs/gateways.md")
	for _, flag := range kong.Must(&app.Settings{}, app.FromEnvironment()...).Model.Flags {
		for _, name := range flag.Envs {
			require.True(t, strings.Contains(manual, name), "%s is not in the manual", name)
		}
	}
}

func TestKeysAndCheckBesideARunningServer(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	run := func(args ...string) *exec.Cmd { return orderd(t, "", d.Env(), args...) }
	secret, err := run("key", "create", "--role", "read", "finance").Output()
	require.NoError(t, err)
	reader := d.As(strings.TrimSpace(string(secret)))
	reader.Get("/api/orders").Is(200)
	require.Regexp(t, `finance +read`, exits(t, 0, run("key", "list")))
	exits(t, 0, run("key", "revoke", "finance"))
	d.Await("the key is refused", func() bool { return reader.Get("/api/orders").Status == 401 })

	o := d.Create()
	exits(t, 0, run("check"))
	d.Damaged = true
	d.Exec("UPDATE orders SET amount = 1")
	require.Contains(t, exits(t, 1, run("check")), o.OrderNo)
	require.Contains(t, exits(t, exitFailure, orderd(t, t.TempDir(), nil, "check")), "there is no database")
}

func TestABackupTakenUnderLoadRestores(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, apptest.Env{"ORDERD_MYSQL": ""})
	first := d.Post("/api/orders", apptest.NewOrder(), apptest.KeyHeader, "k").Is(201)
	restored := t.TempDir()
	backup := orderd(t, "", d.Env(), "backup", filepath.Join(restored, "orderd.db"))
	done := make(chan error, 1)
	go func() { done <- backup.Run() }()
	for len(done) == 0 {
		d.Pay(d.Create())
	}
	require.NoError(t, <-done)
	require.Contains(t, exits(t, exitFailure, orderd(t, "", d.Env(), "backup", filepath.Join(restored, "orderd.db"))), "exists")

	again := apptest.Start(t, apptest.Env{"ORDERD_MYSQL": "", "ORDERD_DATA": restored, "ORDERD_REDIS": ""})
	require.Equal(t, first.Body, again.Post("/api/orders", apptest.NewOrder(), apptest.KeyHeader, "k").Is(201).Body)
}

func TestLockRunsACommandAndReenters(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	redisURL, _ := testenv.OwnRedis(t)
	self, _ := os.Executable()
	lock := func(args ...string) *exec.Cmd {
		return orderd(t, "", apptest.Env{"ORDERD_REDIS": redisURL}, append([]string{"lock"}, args...)...)
	}
	require.Regexp(t, `^\d+\n$`, exits(t, 3, lock("a", "b", "--wait", "1s", "--", self, "lock", "a", "--", "sh", "-c", "echo $ORDERD_LOCK_FENCE; exit 3")))
	exits(t, 75, lock("a", "--", "sh", "-c", `ORDERD_LOCK_HELD= "$0" lock a -- true`, self))
	require.Contains(t, exits(t, exitFailure, lock("a", "true")), "usage")
	require.Contains(t, exits(t, exitFailure, orderd(t, "", nil, "lock", "a", "--", "true")), "ORDERD_REDIS")
}
