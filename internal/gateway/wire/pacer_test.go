package wire_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/gateway/wire"
)

// These tests run on synctest's clock, so their times are exact on any machine.

// gateway notes when calls arrive. It is a transport, since that clock stands still while a socket waits.
type gateway struct {
	pacer *wire.Pacer
	began time.Time

	mu         sync.Mutex
	arrivals   []time.Duration
	retryAfter *string // If it is set, the next call is answered with a 429.
}

func newGateway(t *testing.T, perSecond int) *gateway {
	pacer, err := wire.NewPacer("PACE", perSecond)
	require.NoError(t, err)
	return &gateway{pacer: pacer, began: time.Now()}
}

func (g *gateway) RoundTrip(*http.Request) (*http.Response, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.arrivals = append(g.arrivals, time.Since(g.began).Round(time.Millisecond))
	answer := httptest.NewRecorder()
	if g.retryAfter != nil {
		answer.Header().Set("Retry-After", *g.retryAfter)
		answer.WriteHeader(http.StatusTooManyRequests)
		g.retryAfter = nil
	}
	return answer.Result(), nil
}

func (g *gateway) call(ctx context.Context, t *testing.T) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1/", nil)
	assert.NoError(t, err)
	_, _, _, err = wire.Fetch(g.pacer.Watch(&http.Client{Transport: g}), request)
	assert.NoError(t, err)
}

// runJobs starts jobs at one moment, and returns a function that waits for them.
func (g *gateway) runJobs(t *testing.T, jobs, callsEach int) (wait func()) {
	var running sync.WaitGroup
	for range jobs {
		running.Go(func() {
			ctx, err := g.pacer.AwaitTurn(t.Context())
			assert.NoError(t, err)
			for range callsEach {
				g.call(ctx, t)
			}
		})
	}
	return running.Wait
}

func (g *gateway) mostInASecond() (most int) {
	first := 0
	for last, at := range g.arrivals {
		for at-g.arrivals[first] >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func TestJobsAreSpacedByTheCallsThatTheyMake(t *testing.T) {
	for callsEach := 1; callsEach <= 2; callsEach++ {
		synctest.Test(t, func(t *testing.T) {
			g := newGateway(t, 20)
			g.runJobs(t, 80, callsEach)()
			require.Len(t, g.arrivals, 80*callsEach)
			require.InDelta(t, 20, g.mostInASecond(), 1)
		})
	}
}

func TestABuyerGoesAheadOfJobsAndOfAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, 20)
		g.retryAfter = new("")
		wait := g.runJobs(t, 3, 1)
		time.Sleep(time.Second)
		g.call(t.Context(), t)
		wait()
		require.Equal(t, []time.Duration{0, time.Second, 2 * time.Second, 2050 * time.Millisecond}, g.arrivals)
	})
}

func TestABuyers429PausesJobsForAsLongAsItAsksWithinBounds(t *testing.T) {
	for retryAfter, pause := range map[string]time.Duration{
		"7": 7 * time.Second, "-1": 2 * time.Second, "soon": 2 * time.Second, "99999999999999999999": time.Minute,
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGateway(t, 0)
			g.retryAfter = &retryAfter
			g.call(t.Context(), t)
			g.runJobs(t, 2, 1)()
			require.Equal(t, []time.Duration{0, pause, pause}, g.arrivals)
		})
	}
}

func TestAShutdownEndsTheWaitForATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, 20)
		g.pacer.Pause(time.Minute)
		ctx, stop := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, stop)
		_, err := g.pacer.AwaitTurn(ctx)
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, time.Second, time.Since(g.began))
	})
}
