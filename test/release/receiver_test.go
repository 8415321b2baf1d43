package release

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A stored delivery belongs to a hash of its URL, so the receiver's port can never change. It lies
// below the ports that test/rig and the system hand out.
const (
	receiverAddr  = "127.0.0.1:11987"
	webhookURL    = "http://" + receiverAddr + "/hooks"
	webhookSecret = "whsec_dGhlIHJlbGVhc2UgZ3VhcmQncyByZWNlaXZlcidzIGtleQ=="
)

// receiver takes webhooks, unless it is down.
type receiver struct {
	down atomic.Bool

	mu  sync.Mutex
	ids []string
}

// startReceiver waits for the port, which another run of these tests may hold for some seconds.
func startReceiver(t *testing.T) *receiver {
	t.Helper()
	var listener net.Listener
	require.Eventually(t, func() bool {
		var err error
		listener, err = net.Listen("tcp", receiverAddr)
		return err == nil
	}, 2*time.Minute, 100*time.Millisecond, "%s is in use", receiverAddr)
	r := &receiver{}
	server := &http.Server{Handler: r}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if r.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ids = append(r.ids, request.Header.Get("Webhook-Id"))
}

// taken returns the ids of the events that have arrived.
func (r *receiver) taken() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ids)
}
