package library_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/internal/platform/testenv"
)

// Only the address differs from the page's, and the program is built and then started, so that it can be stopped.
func TestTheManualLeadsToAWorkingService(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "..", "..", "docs", "library.md"))
	require.NoError(t, err)
	address := testenv.FreeAddr(t)
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllStringSubmatch(strings.ReplaceAll(string(page), "127.0.0.1:3000", address), 3)
	program, install, requests := blocks[0][1], blocks[1][1], blocks[2][1]
	run := func(script string) string {
		said, err := shell("manual", script)
		require.NoError(t, err)
		return said
	}
	run("cat > main.go <<'END'\n" + program + "\nEND\n" + strings.Replace(install, "go run .", "go build -o bookings", 1))

	server := exec.CommandContext(t.Context(), "./bookings")
	server.Dir, server.Stderr = filepath.Join(outside, "manual"), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test's context kills it.
	require.Eventually(t, func() bool { return send(t, "GET", "http://"+address, "").status != 0 }, time.Minute, 20*time.Millisecond)
	require.Equal(t, "booking 1\nbooking 1\nbooking 2\n", run(requests))

	linked := run(`sed s,modernc.org/sqlite,github.com/go-sql-driver/mysql, main.go > changed && mv changed main.go
		go build -mod=mod -o with-mysql && go version -m with-mysql`)
	t.Log(linked)
	require.Contains(t, linked, "go-sql-driver/mysql")
	require.LessOrEqual(t, strings.Count(linked, "\tdep\t"), 12)
}
