package behaviour

import (
	"net/http"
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

func TestGoneStopsADeliveryAndOpensOneCase(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, http.StatusGone)
	d := Start(t, hooks(hook.URL+"/secret-path"))
	awaitDead := func(count int) {
		d.Await("they are given up", func() bool { return d.Count("webhook_deliveries WHERE status = 'dead' AND tries = 1") == count })
		awaitIdle(d)
	}
	d.Create()
	d.Create()
	awaitDead(3) // The case's opening is the third.
	c := openCases(d)
	require.Len(t, c, 1)
	require.Contains(t, c[0].Detail, "410")
	require.NotContains(t, c[0].Detail, "secret-path")

	d.Post("/api/cases/"+c[0].ID+"/resolve", Object{"action": "dismiss"}).Is(200)
	awaitDead(4)
	require.Empty(t, openCases(d), "the dismissal's own event opened a case")

	d.Create()
	awaitDead(6)
	hook.answer(200)
	d.Post("/api/cases/"+openCases(d)[0].ID+"/resolve", Object{"action": "retry"}).Is(200)
	d.Await("all arrive", func() bool { return len(hook.accepted()) == 7 })
}
