//go:build unix

// Package workload plays a shop's clients against a deployment, remembers all that they were told,
// and afterwards compares that with the provider's books and with orderd's own.
package workload

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"orderd/api"
	"orderd/test/rig"
)

const (
	scarce, plentiful = "scarce", "plentiful"
	returnable        = "returnable" // Only the plots of goods order it.
	firstScarce       = 5
	firstPlentiful    = 1_000_000_000
	saleUnits         = 5
	saleBuyers        = 12
	findingsShown     = 10
)

// Workload is one run of clients.
type Workload struct {
	t     testing.TB
	d     *rig.Deployment
	began time.Time

	// ctx ends at the first finding.
	ctx      context.Context
	abort    context.CancelFunc
	stopping atomic.Bool
	clients  sync.WaitGroup

	intents, findings, restocked, buyers atomic.Int64

	mu      sync.Mutex
	stories []*story
	counts  map[string]int64
	// promised says how often each effect must be in the books, by what its client was told.
	promised map[effect]bounds
	// disputed is the provider's record of what is under dispute or lost, by payment.
	disputed map[string]int64
}

// Start runs so many clients until Finish. The seed fixes their dice.
func Start(t testing.TB, d *rig.Deployment, seed uint64, clients int) *Workload {
	d.Provider.Backdate(24 * time.Hour) // A statement exists only for a day that is over.
	d.Stock(scarce, firstScarce)
	d.Stock(plentiful, firstPlentiful)
	d.Stock(returnable, firstPlentiful)
	w := &Workload{t: t, d: d, began: time.Now(), counts: map[string]int64{}, promised: map[effect]bounds{}, disputed: map[string]int64{}}
	w.ctx, w.abort = context.WithCancel(t.Context())
	t.Cleanup(w.clients.Wait)
	for client := range clients {
		w.clients.Go(func() { w.play(client, rand.New(rand.NewPCG(seed, uint64(client)))) })
	}
	w.clients.Go(w.keepSettling)
	return w
}

// Stories says how often each kind of story, and each notable turn of one, has happened.
func (w *Workload) Stories() map[string]int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.counts)
}

func (w *Workload) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func (w *Workload) play(client int, seeds *rand.Rand) {
	var answered []receipt
	var lastPlot <-chan struct{}
	for n := 0; !w.stopping.Load() && w.ctx.Err() == nil; n++ {
		s := &story{Workload: w, name: fmt.Sprintf("c%d-%d", client, n), dice: rand.New(rand.NewPCG(seeds.Uint64(), 0))}
		w.mu.Lock()
		w.stories = append(w.stories, s)
		w.mu.Unlock()
		// A client has one plot at a time, or a slow site would be given ever more of them.
		if ended(lastPlot) && !s.oneIn(3) {
			lastPlot = s.tellPlot(plots[s.roll(len(plots))])
		} else {
			w.count("plain order")
			s.tell()
		}
		answered = append(answered, s.receiptsSoFar()...)
		s.replay(answered)
		s.checkHistory()
		if internal := w.d.Tally.Internal.Load(); internal != nil {
			w.found("an internal error: %s", *internal)
		}
	}
}

// Failed is closed at the first finding.
func (w *Workload) Failed() <-chan struct{} { return w.ctx.Done() }

// Intents counts the different writes that clients meant, however often each was sent.
func (w *Workload) Intents() int64 { return w.intents.Load() }

// Finish lets the clients end what they have begun, waits for orderd to settle by itself, and
// compares the books. It returns the number of orders.
func (w *Workload) Finish() int {
	w.t.Helper()
	w.stopping.Store(true)
	stuck := time.AfterFunc(rig.Patience, func() { w.found("a client never got a definite answer") })
	w.clients.Wait()
	stuck.Stop()
	if w.findings.Load() > 0 {
		return 0
	}
	ours := w.awaitQuiet()
	w.compare(ours)
	w.d.Check()
	w.reconcile()
	w.checkCases(ours)
	return len(ours.orders)
}

// found reports a broken promise, and stops the clients.
func (w *Workload) found(format string, values ...any) {
	if w.findings.Add(1) <= findingsShown {
		w.t.Errorf("FINDING: "+format, values...)
	}
	w.abort()
}

func (w *Workload) now() int64 { return int64(time.Since(w.began)) }

func orderPath(o api.Order) string { return "/api/orders/" + o.OrderNo }
