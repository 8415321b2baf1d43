package clients_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/app/apptest"
)

// lossyProxy lets every request take effect. Of the successful answers under one key it loses the
// first, turns the second into a 502 and cuts the third short.
type lossyProxy struct {
	URL string

	next  http.Handler
	mu    sync.Mutex
	tries map[string]int
}

func startLossyProxy(t *testing.T, d *apptest.Deployment) *lossyProxy {
	target, err := url.Parse(d.App().URL())
	require.NoError(t, err)
	proxy := &lossyProxy{next: httputil.NewSingleHostReverseProxy(target), tries: map[string]int{}}
	server := httptest.NewUnstartedServer(proxy)
	// On a connection that it reuses, Go's own transport would make a try that the client does not count.
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	proxy.URL = server.URL
	return proxy
}

func (p *lossyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := r.Header.Get(apptest.KeyHeader)
	p.tries[key]++
	answer := httptest.NewRecorder()
	p.next.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	switch try := p.tries[key]; {
	case answer.Code >= http.StatusBadRequest, try > 3:
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	case try == 1:
		panic(http.ErrAbortHandler)
	case try == 2:
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	case try == 3:
		w.WriteHeader(answer.Code)
		_, _ = io.CopyN(w, answer.Body, 20)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// triesByKey counts requests without a key under "".
func (p *lossyProxy) triesByKey() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.tries)
}

func (p *lossyProxy) assertTries(t *testing.T, want ...int) {
	t.Helper()
	var counts []int
	for key, count := range p.triesByKey() {
		require.NotEmpty(t, key, "a write had no key")
		counts = append(counts, count)
	}
	require.ElementsMatch(t, want, counts)
}
