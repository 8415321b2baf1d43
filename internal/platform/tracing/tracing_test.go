package tracing_test

import (
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"orderd/api"
	"orderd/internal/app/apptest"
	"orderd/internal/platform/tracing"
)

// collector keeps all that it is sent.
type collector struct {
	mu  sync.Mutex
	raw []byte // messages that follow one another read as one
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, body...)
}

func TestOneTraceCrossesHTTPSQLRedisAndTheGatewayWithoutSecrets(t *testing.T) {
	const (
		traceID       = "4bf92f3577b34da6a3ce929d0e0e4736"
		customer      = "private-customer"
		key           = "private-key"
		hookPath      = "/private-hook"
		webhookSecret = "whsec_cHJpdmF0ZS13ZWJob29rLXNlY3JldC0xMjM0NTY="
	)
	var sink collector
	var hooks atomic.Int64
	otlp := httptest.NewServer(&sink)
	t.Cleanup(otlp.Close)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hooks.Add(1) }))
	t.Cleanup(receiver.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", otlp.URL)
	t.Setenv("OTEL_SERVICE_NAME", "tills")
	t.Setenv("OTEL_TRACES_EXPORTER", "console, otlp")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "region=north,")
	d := apptest.Start(t, apptest.Env{"ORDERD_WEBHOOK_URLS": receiver.URL + hookPath, "ORDERD_WEBHOOK_SECRET": webhookSecret})

	parent := []string{"Traceparent", "00-" + traceID + "-00f067aa0ba902b7-01", apptest.KeyHeader, key}
	token := apptest.Decode[api.Token](d.Do(http.MethodGet, "/api/order/token", nil, parent...).Is(http.StatusOK)).Token
	o := apptest.Decode[api.Order](d.Post("/api/orders", apptest.NewOrder(apptest.Object{"customer_id": customer}), parent...).Is(http.StatusCreated))
	d.Post("/api/orders/"+o.OrderNo+"/attempts", apptest.Object{"gateway": "custom"}, parent...).Is(http.StatusCreated)
	d.Do(http.MethodGet, "/api/orders?customer_id="+customer, nil, parent...).Is(http.StatusOK)
	d.Do(http.MethodGet, o.CheckoutURL[len(d.App().URL()):], nil, parent...)
	d.Await("a webhook arrives", func() bool { return hooks.Load() > 0 })
	d.Stop()

	sink.mu.Lock()
	defer sink.mu.Unlock()
	var export collectorpb.ExportTraceServiceRequest
	require.NoError(t, proto.Unmarshal(sink.raw, &export))
	var inTrace, elsewhere []string
	for _, service := range export.ResourceSpans {
		assert.Contains(t, service.Resource.String(), "tills")
		assert.Contains(t, service.Resource.String(), "north")
		for _, span := range service.ScopeSpans[0].Spans {
			if hex.EncodeToString(span.TraceId) == traceID {
				inTrace = append(inTrace, span.Name)
			} else {
				elsewhere = append(elsewhere, span.Name)
			}
		}
	}
	assert.Subset(t, inTrace, []string{"POST /api/orders", "POST /api/orders/:order_no/attempts", "SQL batch", "SQL SELECT", "Redis set", "PUT"})
	assert.Contains(t, elsewhere, "POST", "the webhook")
	assert.NotContains(t, elsewhere, "SQL SELECT", "polling")
	for _, secret := range []string{
		customer, key, hookPath, webhookSecret, token, o.OrderNo, path.Base(o.CheckoutURL), apptest.AdminKey, d.Env()["ORDERD_CUSTOM_GATEWAY_SECRET"],
	} {
		assert.NotContains(t, string(sink.raw), secret)
	}
}

func TestTracingIsOffUnlessAskedFor(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT"
	otlp := httptest.NewServer(&collector{})
	defer otlp.Close()
	for name, c := range map[string]struct {
		env     apptest.Env
		warning string
	}{
		"nothing set":      {env: apptest.Env{endpoint: ""}},
		"disabled":         {env: apptest.Env{endpoint: otlp.URL, "OTEL_SDK_DISABLED": "true"}},
		"no exporter":      {env: apptest.Env{endpoint: otlp.URL, "OTEL_TRACES_EXPORTER": "none"}},
		"another exporter": {apptest.Env{endpoint: otlp.URL, "OTEL_TRACES_EXPORTER": "zipkin"}, "OTEL_TRACES_EXPORTER"},
		"gRPC":             {apptest.Env{endpoint: otlp.URL, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "OTEL_EXPORTER_OTLP_PROTOCOL"},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			var log strings.Builder
			assert.Nil(t, tracing.FromEnvironment(t.Context(), slog.New(slog.NewTextHandler(&log, nil))))
			if c.warning == "" {
				assert.Empty(t, log.String())
			} else {
				assert.Contains(t, log.String(), c.warning)
			}
		})
	}
}

func TestASpanOutsideATraceAllocatesNothing(t *testing.T) {
	ctx := t.Context()
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		_, span := tracing.Within(ctx, "SQL batch")
		span.End()
	}))
}
