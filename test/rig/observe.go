//go:build unix

package rig

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Log returns all that the process has printed.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.log)
	return string(log)
}

// PID is the id of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Gauge returns the value of a metric that has no labels.
func (i *Instance) Gauge(t testing.TB, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(i.Send(t.Context(), Get("/metrics")).Body)
	require.NotNil(t, match, "/metrics lacks %s", name)
	value, err := strconv.ParseFloat(string(match[1]), 64)
	require.NoError(t, err)
	return value
}

// Connections counts a user's connections, with those whose client has gone but whose statement has not ended.
func (m *MySQL) Connections(t testing.TB, user string) (count int) {
	t.Helper()
	require.NoError(t, m.Admin.QueryRow("SELECT COUNT(*) FROM information_schema.processlist WHERE user = ?", user).Scan(&count))
	return count
}
