//go:build unix

package crash

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"orderd/internal/gateway/gatewaytest"
	"orderd/test/rig"
)

// gap is a moment between the commit of an intent and the commit of its outside call's answer.
type gap string

const (
	callNotArrived gap = "the call has not arrived"
	callUnanswered gap = "the call took effect but is unanswered"
)

func atEachGap(t *testing.T, test func(*testing.T, gap)) {
	t.Parallel()
	for _, g := range []gap{callNotArrived, callUnanswered} {
		t.Run(string(g), func(t *testing.T) { test(t, g) })
	}
}

// trap is a proxy that holds the first call whose path has a given part, until its caller dies or it is released.
type trap struct {
	taken, holding atomic.Bool
	release        chan struct{}
}

// setTrap puts one before the URL that a setting names.
func setTrap(t *testing.T, d *rig.Deployment, setting, pathPart string, at gap) *trap {
	target, err := url.Parse(d.Env[setting])
	require.NoError(t, err)
	proxy, tr := httputil.NewSingleHostReverseProxy(target), &trap{release: make(chan struct{})}
	d.Env[setting] = gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, pathPart) || tr.taken.Swap(true) {
			proxy.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body) // net/http notices a dead caller only after the body
		forward := func(w http.ResponseWriter) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			proxy.ServeHTTP(w, r)
		}
		if at == callUnanswered {
			forward(httptest.NewRecorder())
		}
		tr.holding.Store(true)
		select {
		case <-tr.release:
			forward(w)
		case <-r.Context().Done():
		}
	}))
	return tr
}

func (tr *trap) await(t *testing.T) {
	t.Helper()
	rig.Await(t, "the call is made", tr.holding.Load)
}

// effects is how many effects the other side has while a call is held.
func (g gap) effects() int {
	if g == callUnanswered {
		return 1
	}
	return 0
}
