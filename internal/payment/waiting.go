package payment

import (
	"sync"

	"orderd/internal/platform/errs"
)

// waiting counts the requests that wait on each gateway.
type waiting struct {
	mu    sync.Mutex
	count map[string]int
}

// Admit lets a request wait on a gateway until it calls leave, or refuses it at once. Without this
// bound, a gateway that hangs would fill the instance, and shut out callbacks and the other gateways.
// Workers do not ask: their lanes bound them.
func (s *Service) Admit(gateway string) (leave func(), err error) {
	if s.WaitingMax == 0 || !s.canCall(gateway) {
		return func() {}, nil
	}
	share := max(1, s.WaitingMax/len(s.Callable()))

	w := &s.waiting
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.count[gateway] >= share {
		return nil, errs.New(errs.Unavailable, "too many requests are waiting for the %s gateway; send this one again", gateway)
	}
	if w.count == nil {
		w.count = map[string]int{}
	}
	w.count[gateway]++
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.count[gateway]--
	}, nil
}
