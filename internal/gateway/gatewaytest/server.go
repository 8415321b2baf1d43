package gatewaytest

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Listen serves handler on loopback until the test ends, which also ends stalled calls, and
// returns its URL.
func Listen(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	ctx := t.Context()
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}
