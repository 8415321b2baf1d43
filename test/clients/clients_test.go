package clients_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/platform/testenv"
)

// lossyProxy lets every request take effect. It loses the first answer, turns the second into a
// 502 and cuts the third short.
type lossyProxy struct {
	next http.Handler
	mu   sync.Mutex
	keys []string
}

func (p *lossyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keys = append(p.keys, r.Header.Get(apptest.KeyHeader))
	answer := httptest.NewRecorder()
	p.next.ServeHTTP(answer, r)
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	switch turn := len(p.keys); {
	case answer.Code != http.StatusCreated || turn > 3:
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	case turn == 1:
		panic(http.ErrAbortHandler)
	case turn == 2:
		w.WriteHeader(http.StatusBadGateway)
	case turn == 3:
		w.WriteHeader(answer.Code)
		_, _ = io.CopyN(w, answer.Body, 20)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

func (p *lossyProxy) seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.keys
}

func TestGoExample(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "example.exe")
	said, err := exec.Command(testenv.Program(t, "go"), "build", "-C", testenv.Root(), "-o", binary, "./examples/go").CombinedOutput()
	require.NoError(t, err, "%s", said)
	testExample(t, "", binary)
}

func TestTypeScriptExample(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testenv.Root(), "clients", "typescript")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		testenv.Missing(t, "npm ci in clients/typescript")
	}
	testExample(t, dir, testenv.Program(t, "node"), "--import", "tsx", "example.ts")
}

func testExample(t *testing.T, dir, program string, args ...string) {
	d := apptest.Start(t)
	target, err := url.Parse(d.App().URL())
	require.NoError(t, err)
	run := func(apiKey string) (said string, keys []string, err error) {
		proxy := &lossyProxy{next: httputil.NewSingleHostReverseProxy(target)}
		server := httptest.NewServer(proxy)
		defer server.Close()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "ORDERD_URL="+server.URL, "ORDERD_API_KEY="+apiKey)
		output, err := cmd.CombinedOutput()
		return string(output), proxy.seen(), err
	}

	said, keys, err := run(apptest.AdminKey)
	require.NoError(t, err, said)
	assert.Len(t, keys, 4)
	assert.Len(t, slices.Compact(keys), 1, "every try has the same key")
	orders := apptest.List[api.Order](d.Client, "/api/orders")
	require.Len(t, orders, 1)
	assert.Contains(t, said, "order "+orders[0].OrderNo+" is INIT")

	said, keys, err = run("a-key-that-orderd-does-not-know")
	require.Error(t, err)
	assert.Contains(t, said, "unauthorized")
	assert.Len(t, keys, 1, "a refusal is final")
}
