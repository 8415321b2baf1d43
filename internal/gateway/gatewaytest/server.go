package gatewaytest

import (
	"context"
	"encoding/json"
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

// Object is a JSON object of a stand-in's answer, spelled apart from the client's types so that
// the two cannot agree on a mistake by sharing it.
type Object = map[string]any

// JSON encodes an answer.
func JSON(object Object) []byte { return Must(json.Marshal(object)) }
