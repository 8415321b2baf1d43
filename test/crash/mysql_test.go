//go:build unix

package crash

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// ownServers begins a test that starts every server that it needs, and so has nothing to add in a run on shared ones.
func ownServers(t *testing.T) {
	if testenv.HasMySQL() {
		t.Skip("runs without ORDERD_TEST_MYSQL")
	}
	t.Parallel()
}

// startMySQL returns a server with a user who may do anything in the database, and nothing outside it.
func startMySQL(t *testing.T, options ...string) *rig.MySQL {
	mysql := rig.StartMySQL(t, append(options, "--performance-schema=OFF")...)
	mysql.CreateDatabase(t)
	mysql.Exec(t, "CREATE USER shop", "GRANT ALL ON orderd.* TO shop")
	return mysql
}

func deployOn(t *testing.T, mysqlAddr string) *rig.Deployment {
	return rig.Deploy(t, rig.Env{"ORDERD_MYSQL": "shop@tcp(" + mysqlAddr + ")/orderd", "ORDERD_REDIS": rig.StartRedis(t).URL()})
}

func newOrder(key string) rig.Request {
	items := []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 1}}
	return rig.Post("/api/orders", api.NewOrder{CustomerID: key, Currency: rig.Currency, Items: items}).Keyed(key)
}

func awaitReadiness(t *testing.T, i *rig.Instance, status int) {
	t.Helper()
	rig.Await(t, fmt.Sprint("/readyz is ", status), func() bool { return i.Readiness() == status })
}

func TestEverythingFollowsASwitchover(t *testing.T) {
	ownServers(t)
	options := []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--performance-schema=OFF", "--relay-log=relay"}
	next := rig.StartMySQL(t, append(options, "--server-id=2")...)
	old := startMySQL(t, append(options, "--server-id=1")...)
	next.Exec(t, "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_AUTO_POSITION = 1, SOURCE_PORT = "+rig.Port(old.Addr),
		"START REPLICA USER = 'root'")
	address := rig.StartRelay(t, old.Addr)
	d := deployOn(t, address.Addr)
	instance := d.Add(nil)
	key, err := d.Command("key", "create", "leaver", "--role", "read")
	require.NoError(t, err, key)
	words := strings.Fields(key)
	readWithKey := rig.Get("/api/orders").With("Authorization", "Bearer "+words[len(words)-1])
	require.Equal(t, http.StatusOK, instance.Send(t.Context(), readWithKey).Status, key)
	createOrder(t, d)

	old.Exec(t, "SET GLOBAL super_read_only = ON")
	require.Equal(t, http.StatusServiceUnavailable, instance.Readiness())
	require.Equal(t, http.StatusServiceUnavailable, instance.Send(t.Context(), newOrder("between")).Status)
	var written string
	require.NoError(t, old.Admin.QueryRow("SELECT @@gtid_executed").Scan(&written))
	next.Exec(t, "DO WAIT_FOR_EXECUTED_GTID_SET('"+written+"', 100)", "STOP REPLICA")
	address.PointAt(next.Addr)
	switched := time.Now()

	// Only the new primary knows of these.
	next.Exec(t, "UPDATE orderd.orders SET expires_at = created_at")
	output, err := d.Command("key", "revoke", "leaver")
	require.NoError(t, err, output)

	rig.Await(t, "the old primary is left", func() bool { return old.Connections(t, "shop") == 0 })
	rig.Await(t, "the revoked key is refused", func() bool {
		return instance.Send(t.Context(), readWithKey).Status == http.StatusUnauthorized
	})
	rig.Await(t, "the order expires", func() bool {
		return rig.Must[api.Order](t, d, rig.Get(orderPath)).Status == api.OrderStatusCANCELLED
	})
	require.Equal(t, http.StatusOK, instance.Readiness())
	t.Logf("followed in %.1f s", time.Since(switched).Seconds())
	finish(t, d, "order.created", "order.cancelled")
}

func TestABackupsLockDoesNotPileUpConnections(t *testing.T) {
	ownServers(t)
	// The short form outlasts every wait for a lock and a group's deadline. scripts/clusters runs the long one.
	hold, pool, clients := 12*time.Second, 4, 32
	if os.Getenv("ORDERD_TEST_CLUSTERS") != "" {
		hold, pool, clients = 25*time.Second, 24, 200
	}
	mysql := startMySQL(t)
	d := deployOn(t, mysql.Addr)
	instance := d.Add(rig.Env{"ORDERD_MYSQL_POOL": fmt.Sprint(pool)})
	backup, err := mysql.Admin.Conn(t.Context())
	require.NoError(t, err)
	defer backup.Close()
	_, err = backup.ExecContext(t.Context(), "FLUSH TABLES WITH READ LOCK")
	require.NoError(t, err)

	var creates sync.WaitGroup
	defer creates.Wait()
	most, sent := 0, 0
	for began := time.Now(); time.Since(began) < hold; time.Sleep(20 * time.Millisecond) {
		most = max(most, mysql.Connections(t, "shop"))
		if time.Since(began) < hold*time.Duration(sent)/time.Duration(clients) {
			continue
		}
		request := newOrder(fmt.Sprint(sent))
		sent++
		creates.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
			defer cancel()
			a := d.Insist(ctx, request)
			assert.True(t, a.OK(), "%s", a)
		})
	}
	_, err = backup.ExecContext(t.Context(), "UNLOCK TABLES")
	require.NoError(t, err)
	creates.Wait()

	t.Logf("at most %d connections in %s, with pools of %d", most, hold, pool)
	require.LessOrEqual(t, most, 2*pool+8)
	require.Greater(t, most, pool, "the lock held nobody up")
	require.NotContains(t, instance.Log(), `"status":500`)
	require.Len(t, rig.List[api.Order](t, d, "/api/orders"), sent)
	d.Check()
}

// These change the whole server, one after another.
func TestMySQLAnswersButCannotServe(t *testing.T) {
	ownServers(t)
	mysql := startMySQL(t)
	d := deployOn(t, mysql.Addr)
	instance := d.Add(nil)
	createOrder(t, d)
	dropConnections := func(t *testing.T) {
		const query = "SELECT COALESCE(GROUP_CONCAT(id), '') FROM information_schema.processlist WHERE user = 'shop'"
		var ids string
		require.NoError(t, mysql.Admin.QueryRow(query).Scan(&ids))
		for id := range strings.SplitSeq(ids, ",") {
			_, _ = mysql.Admin.Exec("KILL " + id) // It may have ended by itself.
		}
	}

	t.Run("the migration lock is held, with nothing to migrate", func(t *testing.T) {
		holder, err := mysql.Admin.Conn(t.Context())
		require.NoError(t, err)
		defer holder.Close()
		_, err = holder.ExecContext(t.Context(), "DO GET_LOCK('orderd-migrate-orderd', 0)")
		require.NoError(t, err)
		for _, command := range [][]string{{"key", "list"}, {"migrate"}} {
			output, err := d.Command(command...)
			assert.NoError(t, err, output)
		}
		_, err = holder.ExecContext(t.Context(), "DO RELEASE_ALL_LOCKS()")
		require.NoError(t, err)
	})

	t.Run("the user has no connection left", func(t *testing.T) {
		mysql.Exec(t, "ALTER USER shop WITH MAX_USER_CONNECTIONS 1")
		defer mysql.Exec(t, "ALTER USER shop WITH MAX_USER_CONNECTIONS 0")
		rival, err := sql.Open("mysql", d.Env["ORDERD_MYSQL"])
		require.NoError(t, err)
		defer rival.Close()
		rig.Await(t, "another program has the one connection", func() bool {
			dropConnections(t)
			return rival.Ping() == nil
		})
		a := instance.Send(t.Context(), newOrder("crowded"))
		require.Equal(t, http.StatusServiceUnavailable, a.Status, "%s", a)
		require.NotEmpty(t, a.Header.Get("Retry-After"))
		rig.Await(t, "the log says why", func() bool { return strings.Contains(instance.Log(), "max_user_connections") })
	})

	t.Run("a write times out while Redis is down", func(t *testing.T) {
		alone := d.Add(rig.Env{"ORDERD_REDIS": "redis://" + rig.FreeAddr()})
		defer alone.Kill()
		blocker, err := mysql.Admin.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		defer blocker.Rollback() //nolint:errcheck // It has nothing to undo.
		_, err = blocker.Exec("SELECT id FROM orderd.orders FOR UPDATE")
		require.NoError(t, err)
		a := alone.Send(t.Context(), rig.Post(orderPath+"/cancel", struct{}{}).Keyed("blocked"))
		require.Equal(t, http.StatusServiceUnavailable, a.Status, "%s", a)
	})

	t.Run("binlog_format is STATEMENT", func(t *testing.T) {
		mysql.Exec(t, "SET GLOBAL binlog_format = STATEMENT")
		dropConnections(t)
		awaitReadiness(t, instance, http.StatusServiceUnavailable)
		require.Equal(t, http.StatusServiceUnavailable, instance.Send(t.Context(), newOrder("logged")).Status)
		output, err := d.Command("serve", "--listen", rig.FreeAddr())
		require.Error(t, err)
		require.Contains(t, output, "binlog_format")

		mysql.Exec(t, "SET GLOBAL binlog_format = MIXED")
		dropConnections(t)
		awaitReadiness(t, instance, http.StatusOK)
		rig.Must[api.Order](t, d, newOrder("logged"))
	})

	t.Run("it asks for TLS and a client certificate", func(t *testing.T) { checkTLS(t, mysql) })
}
