package testenv

import (
	"log/slog"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/kv"
)

// RedisURL returns a Redis that other tests may share: never flush or stop it.
func RedisURL(t testing.TB) string {
	t.Helper()
	if url := os.Getenv("ORDERD_TEST_REDIS"); url != "" {
		return url
	}
	url, _ := OwnRedis(t)
	return url
}

// OwnRedis starts a server for this test alone, to flush or stop. It is a redis-server process
// when the run is on real servers.
func OwnRedis(t testing.TB) (url string, stop func()) {
	t.Helper()
	if os.Getenv("ORDERD_TEST_REDIS") == "" {
		server, err := kv.StartEmbedded()
		require.NoError(t, err)
		t.Cleanup(server.Close)
		return server.URL, server.Close
	}
	addr := FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	cmd := exec.Command(Program(t, "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
	require.NoError(t, cmd.Start())
	stop = sync.OnceFunc(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	t.Cleanup(stop)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 10*time.Millisecond)
	return "redis://" + addr, stop
}

// Connect opens a client that closes with the test.
func Connect(t testing.TB, url string) *kv.Client {
	t.Helper()
	client, err := kv.Open(url, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
