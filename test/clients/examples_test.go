package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/platform/testenv"
)

func TestGoExample(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "example.exe")
	said, err := exec.Command(testenv.Program(t, "go"), "build", "-C", testenv.Root(), "-o", binary, "./examples/go").CombinedOutput()
	require.NoError(t, err, "%s", said)
	testExample(t, "", binary)
}

func TestTypeScriptExample(t *testing.T) {
	t.Parallel()
	testExample(t, typeScriptFolder(t), testenv.Program(t, "node"), "--import", "tsx", "example.ts")
}

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	proxy := startLossyProxy(t, d)
	node := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "--import", "tsx", "test/client.test.ts")
	node.Dir = typeScriptFolder(t)
	node.Env = append(os.Environ(), "ORDERD_URL="+d.App().URL(), "LOSSY_URL="+proxy.URL, "ORDERD_API_KEY="+apptest.AdminKey)
	said, err := node.CombinedOutput()
	require.NoError(t, err, "%s", said)
	proxy.assertTries(t, 4, 4, 1)
}

func typeScriptFolder(t *testing.T) string {
	dir := filepath.Join(testenv.Root(), "clients", "typescript")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		testenv.Missing(t, "npm ci in clients/typescript")
	}
	return dir
}

func testExample(t *testing.T, dir, program string, args ...string) {
	d := apptest.Start(t)
	run := func(proxy *lossyProxy, apiKey string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "ORDERD_URL="+proxy.URL, "ORDERD_API_KEY="+apiKey)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	proxy := startLossyProxy(t, d)
	said, err := run(proxy, apptest.AdminKey)
	require.NoError(t, err, said)
	proxy.assertTries(t, 4)
	orders := apptest.List[api.Order](d.Client, "/api/orders")
	require.Len(t, orders, 1)
	assert.Contains(t, said, "order "+orders[0].OrderNo+" is INIT")

	proxy = startLossyProxy(t, d)
	said, err = run(proxy, "a-key-that-orderd-does-not-know")
	require.Error(t, err)
	assert.Contains(t, said, "unauthorized")
	proxy.assertTries(t, 1)
}
