package metrics

import (
	"net/http"
	"time"
)

// MeasureGateway returns a client like the given one, whose calls count as that gateway's.
func (m *Metrics) MeasureGateway(gateway string, client *http.Client) *http.Client {
	measured := *client
	measured.Transport = gatewayTransport{m, gateway, client.Transport}
	return &measured
}

type gatewayTransport struct {
	metrics *Metrics
	gateway string
	next    http.RoundTripper
}

func (t gatewayTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := t.next.RoundTrip(request)
	t.metrics.gatewayDurations.WithLabelValues(t.gateway).Observe(time.Since(began).Seconds())
	t.metrics.gatewayCalls.WithLabelValues(t.gateway, callOutcome(response, err)).Inc()
	return response, err
}

func callOutcome(response *http.Response, err error) string {
	switch {
	case err != nil:
		return "unanswered"
	case response.StatusCode >= http.StatusInternalServerError:
		return "failed"
	case response.StatusCode == http.StatusTooManyRequests:
		return "limited"
	case response.StatusCode >= http.StatusBadRequest:
		return "refused"
	default:
		return "ok"
	}
}
