package lock

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

func TestEveryScriptSentTwice(t *testing.T) {
	onEachTopology(t, func(t *testing.T, f *fixture) {
		for _, server := range f.servers {
			server.AddHook(network(func(cmd redis.Cmder, send func() error) error {
				if strings.HasPrefix(cmd.Name(), "eval") {
					_ = send()
					cmd.SetErr(nil)
				}
				return send()
			}))
		}
		for _, shared := range []bool{false, true} {
			h := f.enter(Request{Shared: shared, Wait: long})
			f.awaitHeld()
			waited := make(chan error)
			go func() { waited <- f.try(Request{Wait: long}) }()
			f.awaitWaiters(1)
			require.NoError(t, h.release(), "the second release must not pass for a loss")
			require.NoError(t, <-waited)
			f.awaitEverywhere(func(s redis.UniversalClient) bool { return s.Exists(t.Context(), f.key()).Val() == 0 })
		}
	})
}

func TestResentAcquireKeepsItsNumber(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	first, again := f.run(acquireScript, "w:a", 30000, 0, 1, 0), f.run(acquireScript, "w:a", 30000, 0, 1, 0)
	assert.Positive(t, again.held)
	assert.Equal(t, first.fence, again.fence)
}

func TestOvertakenAcquireChangesNothing(t *testing.T) {
	t.Parallel()
	f := onSharedRedis(t)
	require.Positive(t, f.run(acquireScript, "w:a", 30000, 0, 2, 0).held)
	assert.Zero(t, f.run(acquireScript, "w:a", 30000, 0, 1, 0).held)
	assert.Positive(t, f.run(releaseScript, "w:a").held, "the later attempt still stood")
	assert.Zero(t, f.run(acquireScript, "w:a", 30000, 0, 3, 0).held, "it arrived after the release")
	assert.NoError(t, f.try(Request{}))
}

func TestNamesStayApartAndInOneClusterSlot(t *testing.T) {
	t.Parallel()
	f := onURLs(t, startCluster(t))
	for _, name := range []string{"a", "}", "}a", "{}", "{a}", "a}:fence", "%7D", "sale:夏 1"} {
		f.enter(Request{Names: []string{name}})
		assert.ErrorIs(t, f.try(Request{Names: []string{name}}), ErrBusy)
	}
	assert.NoError(t, f.try(Request{Names: []string{"x", "y", "z"}}))
}

// startCluster starts a cluster of one node, which refuses keys of different slots as any other does.
func startCluster(t *testing.T) (url string) {
	addr := testenv.FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	_, busPort, _ := net.SplitHostPort(testenv.FreeAddr(t))
	server := exec.Command(testenv.Program(t, "redis-server"), "--bind", host, "--port", port, "--save", "",
		"--dir", t.TempDir(), "--cluster-enabled", "yes", "--cluster-port", busPort)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	admin := redis.NewClient(&redis.Options{Addr: addr}) // orderd's own client sends nothing to a cluster that is down.
	defer admin.Close()
	require.Eventually(t, func() bool {
		admin.Do(t.Context(), "CLUSTER", "ADDSLOTSRANGE", 0, 16383) // refused once it has worked
		return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	}, long, 50*time.Millisecond)
	return "redis://" + addr
}
