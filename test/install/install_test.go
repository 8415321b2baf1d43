// These tests compile all of orderd, so they run only with ORDERD_TEST_INSTALL set.
package install_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/platform/testenv"
)

func TestAReleaseBinaryRunsTheMainJob(t *testing.T) {
	dist := workFolder(t)
	script := filepath.Join(testenv.Root(), "scripts", "release")
	run(t, dist, "env", "DIST="+dist, script, "v0.0.1-test", runtime.GOOS+"/"+runtime.GOARCH)

	name := "orderd_v0.0.1-test_" + runtime.GOOS + "_" + runtime.GOARCH
	binary := filepath.Join(dist, name)
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, binary))), name), read(t, filepath.Join(dist, "SHA256SUMS")))
	assert.Contains(t, run(t, dist, binary, "version"), "orderd v0.0.1-test ")
	assert.Contains(t, run(t, dist, "go", "version", "-m", binary), "CGO_ENABLED=0")
	runMainJob(t, binary)
}

// The clone has what is committed, so this also finds a file that the build needs and git lacks.
func TestABinaryInstalledFromACloneRunsTheMainJob(t *testing.T) {
	clone, bin := workFolder(t), t.TempDir()
	run(t, clone, testenv.Program(t, "git"), "clone", "--quiet", "--depth=1", "file://"+testenv.Root(), ".")
	run(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/orderd")
	require.NoError(t, os.RemoveAll(clone))
	runMainJob(t, filepath.Join(bin, "orderd"))
}

// runMainJob creates an order, pays it in the sandbox and ships it, from an empty folder.
func runMainJob(t *testing.T, binary string) {
	ctx, dir := t.Context(), t.TempDir()
	server := command(t, dir, binary, "--listen", "127.0.0.1:0")
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	welcome, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	base, found := strings.CutPrefix(strings.TrimSpace(welcome), "orderd is serving on ")
	require.True(t, found, welcome)
	key := strings.TrimSpace(read(t, filepath.Join(dir, "orderd-data", "api-key")))
	client, err := api.NewClientWithResponses(base, api.WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+key)
		return nil
	}))
	require.NoError(t, err)

	created, err := client.CreateOrderWithResponse(ctx, &api.CreateOrderParams{IdempotencyKey: "first"}, api.NewOrder{
		CustomerID: "c-7", Currency: "USD", Items: []api.NewItem{{Name: "Oolong", UnitAmount: new(int64(1250)), Quantity: 2}},
	})
	require.NoError(t, err)
	require.NotNil(t, created.JSON201, "%s", created.Body)
	attempt, err := client.StartAttemptWithResponse(ctx, created.JSON201.OrderNo, api.NewAttempt{Gateway: "sandbox"})
	require.NoError(t, err)
	require.NotNil(t, attempt.JSON201, "%s", attempt.Body)
	paid, err := http.PostForm(attempt.JSON201.PayURL, url.Values{"action": {"pay"}})
	require.NoError(t, err)
	require.NoError(t, paid.Body.Close())
	require.Equal(t, http.StatusOK, paid.StatusCode)
	shipped, err := client.ShipOrderWithResponse(ctx, created.JSON201.OrderNo, nil, api.Shipment{Carrier: "SF"})
	require.NoError(t, err)
	require.NotNil(t, shipped.JSON200, "%s", shipped.Body)
	assert.Equal(t, api.OrderStatusSHIPPED, shipped.JSON200.Status)
	assert.EqualValues(t, 2500, shipped.JSON200.AmountPaid)

	run(t, dir, binary, "check")
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, server.Wait())
}

func workFolder(t *testing.T) string {
	if os.Getenv("ORDERD_TEST_INSTALL") == "" {
		t.Skip("needs ORDERD_TEST_INSTALL")
	}
	return t.TempDir()
}

// command runs without any of orderd's settings, and ends with the test.
func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "ORDERD_") })
	return cmd
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	output, err := command(t, dir, program, args...).Output()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
