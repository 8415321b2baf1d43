package behaviour

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "orderd/internal/app/apptest"
	"orderd/internal/gateway/gatewaytest"
)

func scrape(d *Deployment) string { return string(d.Get("/metrics").Is(http.StatusOK).Body) }

func TestMetricsShowWhatAGatewayAnswersAndWhichAttemptsEndPaid(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Provider.Inject(gatewaytest.OpCreate, gatewaytest.Refusal, 1)
	d.Post("/api/orders/"+d.Create().OrderNo+"/attempts", Object{"gateway": "custom"})
	o := d.Create()
	attempt := d.Attempt(o.OrderNo)
	_, callback, err := d.Provider.Pay(attempt.AttemptNo)
	require.NoError(t, err)
	d.Callback(callback).Is(http.StatusOK)

	for _, series := range []string{
		`orderd_gateway_calls_total{gateway="custom",outcome="refused"} `,
		`orderd_gateway_calls_total{gateway="custom",outcome="ok"} `,
		`orderd_recent_attempts{gateway="custom",status="failed"} 1`,
		`orderd_recent_attempts{gateway="custom",status="paid"} 1`,
	} {
		require.Contains(t, scrape(d), series)
	}
}

func TestMetricsShowHowLateAWebhookWas(t *testing.T) {
	t.Parallel()
	shop := startReceiver(t, http.StatusServiceUnavailable)
	d := Start(t, hooks(shop.URL))
	d.Create()
	d.Advance(20 * time.Minute)
	shop.answer(http.StatusOK)

	d.Await("it is counted", func() bool { return !strings.Contains(scrape(d), "orderd_webhook_delay_seconds_count 0") })
	require.Contains(t, scrape(d), `orderd_webhook_delay_seconds_bucket{le="900"} 0`)
}
