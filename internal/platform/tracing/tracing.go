// Package tracing sends OpenTelemetry spans over OTLP/HTTP, as the standard OTEL_… variables say.
//
// The usual instrumentation packages record URLs, Redis arguments and error texts, and here those
// hold checkout links, signatures and users' data. So spans are made here, from names alone.
package tracing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope        = "orderd"
	flushTimeout = 3 * time.Second
)

// Tracer starts the traces of one instance.
type Tracer struct {
	provider *sdktrace.TracerProvider
	spans    trace.Tracer
}

// FromEnvironment returns nil unless traces are asked for, and can be sent. Then no hook need be installed.
// These variables are often set for a whole cluster, so one that orderd cannot follow is only a warning.
func FromEnvironment(ctx context.Context, log *slog.Logger) *Tracer {
	if !wanted(log) {
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", scope)), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		log.Warn("traces leave out the attributes that cannot be read", "setting", "OTEL_RESOURCE_ATTRIBUTES", "error", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		log.Warn("tracing is off: its exporter did not start", "setting", "OTEL_EXPORTER_OTLP_ENDPOINT", "error", err)
		return nil
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return &Tracer{provider: provider, spans: provider.Tracer(scope)}
}

// wanted reports whether the environment asks for traces over OTLP/HTTP.
func wanted(log *slog.Logger) bool {
	exporters := strings.ToLower(strings.ReplaceAll(os.Getenv("OTEL_TRACES_EXPORTER"), " ", ""))
	protocol := strings.ToLower(otlpSetting("PROTOCOL"))
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporters == "none":
		return false
	case exporters == "" && otlpSetting("ENDPOINT") == "":
		return false
	case exporters != "" && !slices.Contains(strings.Split(exporters, ","), "otlp"):
		log.Warn("tracing is off: the only exporter is otlp", "setting", "OTEL_TRACES_EXPORTER", "value", exporters)
		return false
	case protocol != "" && !strings.HasPrefix(protocol, "http/"):
		log.Warn("tracing is off: the only protocol is http/protobuf", "setting", "OTEL_EXPORTER_OTLP_PROTOCOL", "value", protocol)
		return false
	default:
		return true
	}
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Close sends the spans that are left, unless the collector keeps it waiting.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// Within starts a span inside the trace of ctx. Outside a trace it does nothing and allocates
// nothing, which also keeps the workers' polling out of the collector.
func Within(ctx context.Context, name string) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, nothing
	}
	return parent.TracerProvider().Tracer(scope).Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient))
}

var nothing = trace.SpanFromContext(context.Background())

// fail records an error's type. Its text may quote a value or a URL.
func fail(span trace.Span, err error) {
	span.SetStatus(codes.Error, "")
	span.SetAttributes(attribute.String("error.type", fmt.Sprintf("%T", err)))
}
