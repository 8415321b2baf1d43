package release

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/api"
)

// A stored delivery belongs to a hash of its URL, so the receiver's port can never change. It lies
// below the ports that test/rig and the system hand out.
const (
	receiverAddr  = "127.0.0.1:11987"
	webhookURL    = "http://" + receiverAddr + "/hooks"
	webhookSecret = "whsec_dGhlIHJlbGVhc2UgZ3VhcmQncyByZWNlaXZlcidzIGtleQ=="
)

// The paths of the stored receivers, below webhookURL.
const (
	warehousePath = "/warehouse" // It takes the events of shipments.
	accountsPath  = "/accounts"  // It takes those of credit, and answers 410 during a recording.
)

// receiver takes webhooks, unless it is down.
type receiver struct {
	down         atomic.Bool
	accountsGone atomic.Bool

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
	path := strings.TrimPrefix(request.URL.Path, "/hooks")
	if path == accountsPath && r.accountsGone.Load() {
		w.WriteHeader(http.StatusGone)
		return
	}
	if r.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ids = append(r.ids, request.Header.Get("Webhook-Id")+path)
}

// deliveriesOf lists where an event must arrive, as taken spells it.
func deliveriesOf(e api.Event) []string {
	switch {
	case strings.HasPrefix(string(e.Type), "shipment."):
		return []string{e.ID, e.ID + warehousePath}
	case strings.HasPrefix(string(e.Type), "credit."):
		return []string{e.ID, e.ID + accountsPath}
	default:
		return []string{e.ID}
	}
}

// taken returns the ids of the events that have arrived, each followed by the path of any stored receiver.
func (r *receiver) taken() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ids)
}
