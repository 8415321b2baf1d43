//go:build unix

package rig

import (
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway/gatewaytest"
)

const webhookSecret = "whsec_dGhlIHJpZydzIHdlYmhvb2sgcmVjZWl2ZXIncyBrZXk="

// Erasable is the email of customers who will be erased.
const Erasable = "forget.me@example.com"

// erasable matches what an erasure takes out of an event: that email, and the note of a case.
var erasable = regexp.MustCompile(`"email":"` + regexp.QuoteMeta(Erasable) + `",|"note":"[^"]*",`)

// Receiver takes webhooks. It fails the test on a bad signature, or on one id with two bodies that no erasure explains.
type Receiver struct {
	URL string
	// Down makes it answer 503 and keep nothing.
	Down atomic.Bool

	mu     sync.Mutex
	bodies map[string][]byte
	times  map[string]int
}

func startReceiver(t testing.TB) *Receiver {
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	require.NoError(t, err)
	r := &Receiver{bodies: map[string][]byte{}, times: map[string]int{}}
	r.URL = gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil || r.Down.Load() || !assert.NoError(t, verifier.Verify(body, request.Header)) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		id := request.Header.Get(standardwebhooks.HeaderWebhookID)
		r.mu.Lock()
		defer r.mu.Unlock()
		body = erasable.ReplaceAll(body, nil)
		if first, repeat := r.bodies[id]; repeat {
			assert.JSONEq(t, string(first), string(body), "webhook %s came with two bodies", id)
		}
		r.bodies[id] = body
		r.times[id]++
	}))
	return r
}

// Times says how often an event has arrived.
func (r *Receiver) Times(eventID string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.times[eventID]
}

// Events says how many different events have arrived.
func (r *Receiver) Events() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.times)
}
