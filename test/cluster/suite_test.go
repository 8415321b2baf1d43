//go:build unix

package cluster

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
	"orderd/test/rig"
)

// runSuite runs the behaviour and lock tests on the given servers.
func runSuite(t *testing.T, mysqlAddr, redisURL string) {
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-timeout=25m", "./test/behaviour", "./lock", "./internal/lockrun")
	cmd.Dir, cmd.Stdout, cmd.Stderr = testenv.Root(), t.Output(), t.Output()
	cmd.Env = append(os.Environ(), "ORDERD_TEST_MYSQL=root@tcp("+mysqlAddr+")/", "ORDERD_TEST_REDIS="+redisURL)
	require.NoError(t, cmd.Run())
}

func TestSuiteOnMariaDB(t *testing.T) {
	runSuite(t, startMariaDB(t).Addr, rig.StartRedis(t).URL())
}

func TestWorkloadOnMariaDBAndRedisCluster(t *testing.T) {
	mariadb := startMariaDB(t)
	mariadb.CreateDatabase(t)
	throughout(t, deploy(t, 2, mariadb.Addr, startRedisCluster(t)), func() {
		mariadb.Kill()
		require.NoError(t, mariadb.Start())
	})
}

func TestSuiteOnRedisCluster(t *testing.T) {
	runSuite(t, startMySQL(t).Addr, startRedisCluster(t))
}

func startMariaDB(t *testing.T) *rig.MySQL {
	base := os.Getenv("ORDERD_TEST_MARIADB")
	if base == "" {
		t.Skip("needs ORDERD_TEST_MARIADB, the folder that holds sbin/mariadbd")
	}
	return rig.StartMariaDB(t, base)
}

// startRedisCluster returns the URL of three masters that share the slots.
func startRedisCluster(t *testing.T) string {
	var nodes []*rig.Redis
	var addrs []string
	for range 3 {
		node := rig.StartRedis(t, "cluster-enabled yes", "cluster-port "+rig.Port(rig.FreeAddr()))
		nodes, addrs = append(nodes, node), append(addrs, node.Addr)
	}
	args := append([]string{"--cluster-yes", "--cluster", "create"}, addrs...)
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "redis-cli"), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, node := range nodes {
		rig.Await(t, "the cluster has formed", func() bool {
			return strings.Contains(node.Admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
	return "redis+cluster://" + strings.Join(addrs, ",")
}
