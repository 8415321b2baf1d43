//go:build unix

package crash

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// fromManual returns the first group of a pattern in docs/operating.md.
func fromManual(t *testing.T, pattern string) string {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "operating.md"))
	require.NoError(t, err)
	match := regexp.MustCompile(pattern).FindSubmatch(manual)
	require.NotNil(t, match, "the manual lacks %s", pattern)
	return string(match[1])
}

func TestTheManualsBackupRestoresWithGTIDsOn(t *testing.T) {
	ownServers(t)
	testenv.Program(t, "mysqldump")
	mysql := startMySQL(t, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	d := deployOn(t, mysql.Addr)
	instance := d.Add(nil)
	first := instance.Send(t.Context(), newOrder("before"))
	require.Equal(t, http.StatusCreated, first.Status)

	for _, user := range []string{"shop", "root"} {
		home := t.TempDir()
		options := "[client]\nhost=127.0.0.1\nport=" + rig.Port(mysql.Addr) + "\nuser=" + user
		require.NoError(t, os.WriteFile(filepath.Join(home, ".my.cnf"), []byte(options), 0o600))
		run := func(command string) {
			shell := exec.CommandContext(t.Context(), "sh", "-c", command)
			shell.Dir, shell.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
			output, err := shell.CombinedOutput()
			require.NoError(t, err, "%s, as %s: %s", command, user, output)
		}

		run(fromManual(t, `(?m)^(mysqldump .*)`))
		instance.Kill()
		mysql.Exec(t, "DROP DATABASE orderd", "CREATE DATABASE orderd")
		run(fromManual(t, "`(mysql orderd < .*?)`"))
		d.Check()
		require.NoError(t, instance.Start())
		require.Len(t, rig.List[api.Order](t, d, "/api/orders"), 1)
		require.Equal(t, first.Body, instance.Send(t.Context(), newOrder("before")).Body)
	}
}

func TestMySQLAsAnOperatorMayLeaveIt(t *testing.T) {
	ownServers(t)
	mysql := startMySQL(t)
	mysql.Exec(t, "SET GLOBAL sql_safe_updates = 1")
	d := deployOn(t, mysql.Addr)
	instance := d.Add(nil)
	createOrder(t, d)
	finish(t, d, "order.created")

	newKey := func(name string) string {
		output, err := d.Command("key", "create", name, "--role", "metrics")
		require.NoError(t, err, output)
		return regexp.MustCompile(`odk_\w+`).FindString(output)
	}
	scrape := func(key string) rig.Answer {
		return instance.Send(t.Context(), rig.Get("/metrics").With("Authorization", "Bearer "+key))
	}
	live, revoked := newKey("live"), newKey("revoked")
	require.True(t, scrape(revoked).OK())
	output, err := d.Command("key", "revoke", "revoked")
	require.NoError(t, err, output)
	rig.Await(t, "the key is refused", func() bool { return scrape(revoked).Status == http.StatusUnauthorized })
	require.Contains(t, string(scrape(live).Body), "\norderd_database_up 1\n")

	mysql.Exec(t, "ALTER USER shop IDENTIFIED BY 'another'")
	var refused rig.Answer
	rig.Await(t, "the old connections have ended", func() bool {
		refused = instance.Send(t.Context(), rig.Get(orderPath+"/notes"))
		return !refused.OK()
	})
	require.Equal(t, http.StatusServiceUnavailable, refused.Status)
	rig.Await(t, "the log has the cause", func() bool { return strings.Contains(instance.Log(), "Access denied") })

	mysql.Kill()
	rig.Await(t, "the key is no longer cached", func() bool {
		return instance.Send(t.Context(), rig.Get(orderPath).With("Authorization", "Bearer "+live)).Status == http.StatusServiceUnavailable
	})
	require.Contains(t, string(scrape(live).Body), "\norderd_database_up 0\n")
	require.False(t, scrape(revoked).OK())
	require.False(t, scrape("odk_UNKNOWN").OK())
}

func TestARedisThatCannotDoTheWorkIsDown(t *testing.T) {
	ownServers(t)
	redis := rig.StartRedis(t, "user "+fromManual(t, `ACL SETUSER (orderd on .*?)'?\n`))
	url := "redis://orderd:PASSWORD@" + redis.Addr
	d := rig.Deploy(t, rig.Env{"ORDERD_REDIS": url})
	instance := d.Add(nil)
	awaitGauge := func(i *rig.Instance, up float64) {
		rig.Await(t, "the gauge follows", func() bool { return i.Gauge(t, "orderd_redis_up") == up })
	}

	for _, denied := range []string{"@scripting", "evalsha", "zadd", "multi"} {
		logged := len(instance.Log())
		require.NoError(t, redis.Admin.ACLSetUser(t.Context(), "orderd", "-"+denied).Err())
		awaitGauge(instance, 0)
		rig.Await(t, "the log has the cause", func() bool { return strings.Contains(instance.Log()[logged:], "permissions") })
		require.NoError(t, redis.Admin.ACLSetUser(t.Context(), "orderd", "+"+denied).Err())
		awaitGauge(instance, 1)
	}
	token := rig.Must[api.Token](t, d, rig.Get("/api/order/token")).Token
	form := rig.Request{Method: http.MethodPost, Path: "/api/order/create", Body: newOrder("form").Body}
	require.True(t, instance.Send(t.Context(), form.With("Idempotent-Token", token)).OK())

	misled := rig.Deploy(t, rig.Env{"ORDERD_REDIS": url + "/99"}).Add(nil)
	awaitGauge(misled, 0)
	rig.Await(t, "the log has the cause", func() bool { return strings.Contains(misled.Log(), "DB index is out of range") })
}
