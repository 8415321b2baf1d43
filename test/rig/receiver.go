//go:build unix

package rig

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway/gatewaytest"
)

const webhookSecret = "whsec_dGhlIHJpZydzIHdlYmhvb2sgcmVjZWl2ZXIncyBrZXk="

// Erasable is the email of customers who will be erased. An event that has it may come again without it.
const Erasable = "forget.me@example.com"

// Receiver takes webhooks. It fails the test on a bad signature, or on one id with two bodies.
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
		first, repeat := r.bodies[id]
		if repeat && !bytes.Contains(first, []byte(Erasable)) && !bytes.Contains(body, []byte(Erasable)) {
			assert.Equal(t, string(first), string(body), "webhook %s came with two bodies", id)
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
