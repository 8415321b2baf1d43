//go:build unix

package rig

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// Redis is a server of the test's own. It comes back with what it held at its last SAVE.
type Redis struct {
	*Process
	Admin *redis.Client
}

// StartRedis starts redis-server with any further lines of configuration.
func StartRedis(t testing.TB, config ...string) *Redis {
	t.Helper()
	return startRedis(t, append(config, `save ""`))
}

// StartSentinel starts a sentinel that watches master under the name "orderd".
func StartSentinel(t testing.TB, master *Redis) *Redis {
	t.Helper()
	return startRedis(t, []string{
		"sentinel monitor orderd 127.0.0.1 " + Port(master.Addr) + " 2",
		"sentinel down-after-milliseconds orderd 2000", "sentinel failover-timeout orderd 5000",
	}, "--sentinel")
}

func startRedis(t testing.TB, config []string, options ...string) *Redis {
	t.Helper()
	addr, dir := FreeAddr(), t.TempDir()
	file := filepath.Join(dir, "redis.conf")
	config = append(config, "bind 127.0.0.1", "port "+Port(addr), `dir "`+dir+`"`)
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(config, "\n")), 0o600))
	admin := redis.NewClient(&redis.Options{Addr: addr, DialerRetries: 1})
	t.Cleanup(func() { _ = admin.Close() })
	return &Redis{Admin: admin, Process: startProcess(t, &Process{
		Addr: addr, command: append([]string{testenv.Program(t, "redis-server"), file}, options...),
		ready: func() bool { return Listening(addr) && admin.Ping(context.Background()).Err() == nil },
	})}
}

// URL is the value of ORDERD_REDIS for this server alone.
func (r *Redis) URL() string { return "redis://" + r.Addr }
