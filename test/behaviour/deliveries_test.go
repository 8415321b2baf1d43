package behaviour

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

func TestAReceiversRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status      int
		retryAfter  string
		least, most time.Duration
	}{
		"seconds":        {429, "600", 9 * time.Minute, 11 * time.Minute},
		"a date":         {503, time.Now().Add(40 * time.Minute).UTC().Format(http.TimeFormat), 20 * time.Minute, 41 * time.Minute},
		"beyond reason":  {503, "99999999999999999999", 59 * time.Minute, 61 * time.Minute},
		"nonsense":       {429, "-5", 0, 0},
		"another status": {500, "600", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := Start(t, Env{"ORDERD_ORDER_TTL": "1000h"}, hooks(gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.status)
			}))))
			d.Create()
			if c.least > 0 {
				d.Await("the next try is put off", func() bool {
					return d.Count("jobs WHERE queue = 'webhooks' AND claim = '' AND due_at > ?", d.DB().Now().Add(c.least)) == 1
				})
				require.Equal(t, 1, d.Count("webhook_deliveries WHERE tries = 1"))
				d.Advance(c.most)
			}
			d.Await("it is tried again", func() bool { return d.Count("webhook_deliveries WHERE tries > 1") == 1 })
		})
	}
}

func TestGoneStopsAReceiverUntilItsCaseIsRetried(t *testing.T) {
	t.Parallel()
	var gone atomic.Bool
	var tries atomic.Int64
	gone.Store(true)
	hook, witness := startReceiver(t, 200), startReceiver(t, 200)
	d := startTwo(t, hooks(witness.URL+","+gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1); gone.Load() {
			w.WriteHeader(http.StatusGone)
			return
		}
		hook.Config.Handler.ServeHTTP(w, r)
	}))+"/secret-path"))
	d.Create()
	d.Await("its case opens", func() bool { return len(openCases(d)) == 1 })
	c := openCases(d)[0]
	require.Contains(t, c.Detail, "410")
	require.NotContains(t, c.Detail, "secret-path")

	d.Create()
	d.Stop()
	d.AddInstance()
	d.Create()
	d.Await("another receiver has all", func() bool { return len(witness.accepted()) == 4 })
	awaitIdle(d)
	require.LessOrEqual(t, tries.Load(), int64(1))

	d.Post("/api/cases/"+c.ID+"/resolve", Object{"action": "retry"}).Is(200)
	d.Await("another 410 opens another case", func() bool { return len(openCases(d)) == 1 })
	awaitIdle(d)
	gone.Store(false)
	d.Post("/api/cases/"+openCases(d)[0].ID+"/resolve", Object{"action": "retry"}).Is(200)
	d.Await("the orders and the cases' events arrive", func() bool { return len(hook.accepted()) == 7 })
}

func TestACaseClearsWhenTheLastDeadDeliveryArrives(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, 500)
	d := Start(t, hooks(hook.URL))
	d.Create()
	d.Create()
	d.Await("both have failed", func() bool { return d.Count("webhook_deliveries WHERE tries > 0") == 2 })
	hook.answer(http.StatusGone)
	d.Await("both are given up", func() bool { return d.Count("webhook_deliveries WHERE status = 'dead'") == 2 })
	awaitIdle(d)
	hook.answer(200)

	events := feed(d, "").Data
	d.Post("/api/events/"+events[0].ID+"/resend", nil).Is(200)
	d.Await("the receiver is sent events again", func() bool { return len(hook.accepted()[events[2].ID]) > 0 })
	require.Len(t, openCases(d), 1)
	d.Post("/api/events/"+events[1].ID+"/resend", nil).Is(200)
	d.Await("the case clears", func() bool { return len(openCases(d)) == 0 })
}
