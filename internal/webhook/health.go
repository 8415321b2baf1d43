package webhook

// A receiver that fails many times in a row is taken to be down, and is only probed until it takes an event.
// Each type of event has probes of its own, so a receiver that chokes on one type still gets the others.

import (
	"sync"
	"sync/atomic"
	"time"

	"orderd/internal/event"
)

const (
	downAfterFailures = 16
	// anyRetry stands for the type of every event that is tried again.
	anyRetry event.Type = ""
)

// health is what one instance has seen of a receiver.
type health struct {
	unanswered atomic.Int64 // This counts the first tries that are under way.

	mu        sync.Mutex
	failures  int                      // This counts those since the last success.
	nextProbe map[event.Type]time.Time // It is nil unless the receiver is down.
}

// admit reports whether an event may be sent now. If that makes it a probe, the next must wait for pause.
func (h *health) admit(t event.Type, now time.Time, pause time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.nextProbe[t]) {
		return false
	}
	if h.nextProbe != nil {
		h.nextProbe[t] = now.Add(pause)
	}
	return true
}

func (h *health) takesRetries(now time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !now.Before(h.nextProbe[anyRetry])
}

// learn counts the result of a try, and returns it.
func (h *health) learn(failure error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures++
	if failure == nil {
		h.failures, h.nextProbe = 0, nil
	}
	if h.failures == downAfterFailures {
		h.nextProbe = map[event.Type]time.Time{}
	}
	return failure
}
