//go:build unix

package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/test/rig"
)

func TestSentinelFailover(t *testing.T) {
	master := rig.StartRedis(t, "repl-diskless-sync-delay 0")
	replica := rig.StartRedis(t, "replicaof 127.0.0.1 "+rig.Port(master.Addr))
	says := func(r *rig.Redis, section, text string) func() bool {
		return func() bool { return strings.Contains(r.Admin.Info(t.Context(), section).Val(), text) }
	}
	rig.Await(t, "the replica follows", says(replica, "replication", "master_link_status:up"))
	sentinels := []*rig.Redis{rig.StartSentinel(t, master), rig.StartSentinel(t, master), rig.StartSentinel(t, master)}
	var addrs []string
	for _, sentinel := range sentinels {
		rig.Await(t, "the sentinels have met", says(sentinel, "sentinel", "slaves=1,sentinels=3"))
		addrs = append(addrs, sentinel.Addr)
	}

	d := deploy(t, 2, startMySQL(t).Addr, "redis+sentinel://"+strings.Join(addrs, ",")+"?master_name=orderd")
	throughout(t, d, func() {
		master.Kill()
		rig.Await(t, "the replica is promoted", says(replica, "replication", "role:master"))
		for _, i := range d.Instances { // a form token needs Redis
			rig.Await(t, "each instance has found it", func() bool { return i.Send(t.Context(), rig.Get("/api/order/token")).OK() })
		}
	})
}

func TestGroupReplicationLosesItsPrimary(t *testing.T) {
	group := startGroup(t)
	group[0].CreateDatabase(t)
	router := rig.StartRelay(t, group[0].Addr)
	d := deploy(t, 2, router.Addr, rig.StartRedis(t).URL())
	throughout(t, d, func() {
		group[0].Kill()
		rig.Await(t, "another member is primary", func() bool {
			return slices.ContainsFunc(group[1:], func(member *rig.MySQL) bool {
				var readOnly bool
				if member.Admin.QueryRow("SELECT @@super_read_only").Scan(&readOnly) != nil || readOnly {
					return false
				}
				router.PointAt(member.Addr)
				d.Env["ORDERD_MYSQL"] = rig.DSN(member.Addr)
				return true
			})
		})
	})
}

// startGroup returns three members, of which the first is primary.
func startGroup(t *testing.T) (group []*rig.MySQL) {
	peers := []string{rig.FreeAddr(), rig.FreeAddr(), rig.FreeAddr()}
	for n, own := range peers {
		member := rig.StartMySQL(t, fmt.Sprint("--server-id=", n+1), "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
			"--report-host=127.0.0.1", "--relay-log=relay", "--plugin-load-add=group_replication.so",
			"--group-replication-group-name=0de4d000-0000-4000-8000-000000000001", "--group-replication-start-on-boot=OFF",
			"--group-replication-local-address="+own, "--group-replication-group-seeds="+strings.Join(peers, ","),
			"--group-replication-ip-allowlist=127.0.0.1", "--group-replication-recovery-get-public-key=ON",
			"--group-replication-member-expel-timeout=0", "--group-replication-consistency=BEFORE_ON_PRIMARY_FAILOVER")
		member.Exec(t, fmt.Sprint("SET GLOBAL group_replication_bootstrap_group = ", n == 0),
			"START GROUP_REPLICATION USER = 'root'", "SET GLOBAL group_replication_bootstrap_group = false")
		group = append(group, member)
	}
	rig.Await(t, "all members are online", func() bool {
		var online int
		row := group[0].Admin.QueryRow("SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'")
		return row.Scan(&online) == nil && online == len(group)
	})
	return group
}

func newOrder(key string) rig.Request {
	return rig.Post("/api/orders", api.NewOrder{
		CustomerID: key, Currency: rig.Currency, Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 1}},
	}).Keyed(key)
}

func TestRollingRestartNeedsOneRetryAtMost(t *testing.T) {
	d := deploy(t, 3, startMySQL(t).Addr, rig.StartRedis(t).URL())
	// down keeps a client's try and its retry from straddling two restarts, as a balancer's checks would.
	var down sync.RWMutex
	var created, retried atomic.Int64
	var clients sync.WaitGroup
	running, stop := context.WithCancel(t.Context())
	for client := range 8 {
		clients.Go(func() {
			for n := 0; running.Err() == nil; n++ {
				request := newOrder(fmt.Sprint(client, "-", n))
				down.RLock()
				a := d.Instances[n%3].Send(t.Context(), request)
				if !a.OK() {
					retried.Add(1)
					a = d.Instances[(n+1)%3].Send(t.Context(), request)
				}
				down.RUnlock()
				if !assert.True(t, a.OK(), "%s", a) {
					return
				}
				created.Add(1)
			}
		})
	}
	defer clients.Wait()
	defer stop()
	for _, i := range d.Instances {
		down.Lock()
		i.Terminate()
		down.Unlock()
		require.True(t, i.Wait().Success())
		require.NoError(t, i.Start())
	}
	stop()
	clients.Wait()
	require.Positive(t, retried.Load(), "no request met a restart")
	require.Len(t, rig.List[api.Order](t, d, "/api/orders"), int(created.Load()))
	d.Check()
	t.Logf("%d orders, of which %d needed their retry", created.Load(), retried.Load())
}
