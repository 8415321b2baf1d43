package behaviour

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/internal/app"
	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

// countStatements replaces a deployment's instances by one whose statements are counted.
func countStatements(t *testing.T, d *Deployment) (*app.Instance, *statementCounter) {
	d.Stop()
	settings := gatewaytest.Must(app.ParseSettings(d.Env()))
	instance := gatewaytest.Must(app.Listen(t.Context(), settings, slog.New(slog.DiscardHandler)))
	counter := &statementCounter{}
	require.NoError(t, instance.DB.Use(counter))
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, instance.Serve(ctx)) })
	t.Cleanup(func() {
		stop()
		serving.Wait()
	})
	return instance, counter
}

func TestIdleReceiversCostNoStatements(t *testing.T) {
	t.Parallel()
	hook := startReceiver(t, 200)
	idleWith := func(receivers int) *statementCounter {
		d := Start(t)
		for i := range receivers {
			addReceiver(t, d, fmt.Sprint("shop", i), hook.URL)
		}
		d.Create()
		instance, counter := countStatements(t, d)
		d.Await("every receiver has the event", func() bool {
			var idle int64
			require.NoError(t, instance.DB.Read(t.Context()).Table("feed_cursors").Where("name LIKE 'whr%' AND seq = 1 AND lease_end > ?", instance.DB.Now()).Count(&idle).Error)
			return idle == int64(receivers)
		})
		return counter
	}
	one, twenty := idleWith(1), idleWith(20)

	// The two instances run side by side, so a busy machine slows both alike. The margin is less than one
	// statement a second for each further receiver.
	one.sent.Store(0)
	twenty.sent.Store(0)
	require.Eventually(t, func() bool { return one.sent.Load() >= 150 }, time.Minute, 10*time.Millisecond)
	t.Logf("statements with one receiver: %d; with twenty: %d", one.sent.Load(), twenty.sent.Load())
	require.Less(t, twenty.sent.Load(), one.sent.Load()*5/4)
}

func TestOnlyADeliveryThatFailsOrIsSlowGetsARow(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	var slowTries, others atomic.Int64
	d := Start(t, noPolling, hooks(gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := string(gatewaytest.Must(io.ReadAll(r.Body))); {
		case strings.Contains(body, `"order_no":"slow"`):
			slowTries.Add(1)
			<-release
		case strings.Contains(body, `"order_no":"refused"`):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			others.Add(1)
		}
	}))))
	answerSlow := sync.OnceFunc(func() { close(release) })
	defer answerSlow()
	d.Create(Object{"order_no": "slow"})
	d.Create(Object{"order_no": "refused"})
	for range 20 {
		d.Create()
	}
	d.Await("the cursor has passed them all", func() bool { return d.Count("feed_cursors WHERE name LIKE 'whe%' AND seq = 22") == 1 })
	require.Equal(t, 1, d.Count("webhook_deliveries WHERE order_no = 'slow' AND status = 'pending'"))
	require.Less(t, d.Count("webhook_deliveries"), 12, "on a busy machine a few more may take a second")

	answerSlow()
	d.Await("only the refused one is left", func() bool {
		return d.Count("jobs WHERE queue = 'webhooks'") == 1 && d.Count("webhook_deliveries WHERE status <> 'delivered'") == 1
	})
	assert.Equal(t, 1, d.Count("webhook_deliveries WHERE order_no = 'refused' AND status = 'pending'"))
	assert.EqualValues(t, 1, slowTries.Load())
	assert.EqualValues(t, 20, others.Load())
}

func TestAReceiverThatIsDownIsOnlyProbed(t *testing.T) {
	t.Parallel()
	const backlog = 200
	var up atomic.Bool
	var refused, paidArrived, arrived atomic.Int64
	d := Start(t, noPolling, Env{"ORDERD_ORDER_TTL": "1000h"}, hooks(gatewaytest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := string(gatewaytest.Must(io.ReadAll(r.Body))); {
		case strings.Contains(body, `"order.paid"`):
			paidArrived.Add(1)
		case up.Load():
			arrived.Add(1)
		default:
			refused.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))))
	o := d.Create()
	for range 19 {
		d.Create()
	}
	d.Await("it is down", func() bool { return refused.Load() >= 16 })
	Race(backlog-20, func(int) Reply { return d.Keyed("/api/orders", NewOrder()) })
	d.Await("each has its row", func() bool { return d.Count("webhook_deliveries") == backlog })
	for range 3 { // Each time every retry falls due.
		before := refused.Load()
		d.Advance(2 * time.Hour)
		d.Await("it is probed", func() bool { return refused.Load() > before })
	}
	require.Less(t, refused.Load(), int64(backlog/2))

	up.Store(true)
	d.Pay(o)
	d.Await("another type of event gets through at once", func() bool { return paidArrived.Load() == 1 })
	d.Await("the backlog follows", func() bool {
		d.Advance(10 * time.Minute)
		return arrived.Load() >= backlog
	})
}
