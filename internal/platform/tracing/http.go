package tracing

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	methodKey = attribute.Key("http.request.method")
	statusKey = attribute.Key("http.response.status_code")
)

// Middleware traces each request but probes, inside the caller's trace if it sent a traceparent.
// It is for Echo.Pre, where it sees the status that an error was answered with.
func (t *Tracer) Middleware(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, response := c.Request(), c.Response()
		if path := request.URL.Path; path == "/healthz" || path == "/readyz" || path == "/metrics" {
			return next(c)
		}
		ctx := propagation.TraceContext{}.Extract(request.Context(), propagation.HeaderCarrier(request.Header))
		ctx, span := t.spans.Start(ctx, "HTTP", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		c.SetRequest(request.WithContext(ctx))
		err := next(c)

		if route := c.Path(); route != "" && response.Status != http.StatusMethodNotAllowed {
			span.SetName(request.Method + " " + route)
			span.SetAttributes(methodKey.String(request.Method), attribute.String("http.route", route))
		}
		span.SetAttributes(statusKey.Int(response.Status), attribute.String("orderd.request_id", response.Header().Get(echo.HeaderXRequestID)))
		if layer := response.Header().Get("Idempotency-Layer"); layer != "" {
			span.SetAttributes(attribute.String("orderd.layer", layer))
		}
		if response.Status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		return err
	}
}

// TraceCalls traces a client's calls, up to the answer's headers. One made by a worker starts a
// trace of its own. Of the URL only the host is recorded, and no header is added.
func (t *Tracer) TraceCalls(client *http.Client) {
	client.Transport = transport{t.spans, &http.Client{Transport: client.Transport}}
}

type transport struct {
	spans trace.Tracer
	inner *http.Client
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	_, span := t.spans.Start(request.Context(), request.Method, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(methodKey.String(request.Method), attribute.String("server.address", request.URL.Hostname())))
	defer span.End()
	response, err := t.inner.Transport.RoundTrip(request)
	if err != nil {
		fail(span, err)
		return nil, err
	}
	span.SetAttributes(statusKey.Int(response.StatusCode))
	if response.StatusCode >= http.StatusBadRequest {
		span.SetStatus(codes.Error, "")
	}
	return response, nil
}

func (t transport) CloseIdleConnections() { t.inner.CloseIdleConnections() }
