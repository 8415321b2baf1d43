// Package metrics holds one instance's Prometheus series.
package metrics

import (
	"context"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"orderd/internal/platform/errs"
)

// Metrics counts what one instance does.
type Metrics struct {
	// Handler serves the text format.
	Handler http.Handler

	duplicates, callbacks, requests *prometheus.CounterVec
	gatewayCalls                    *prometheus.CounterVec
	durations, gatewayDurations     *prometheus.HistogramVec
	webhookDelays                   prometheus.Histogram
}

// New returns series that call health at each scrape.
func New(version string, health func(context.Context) (Health, error)) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), healthCollector(health))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help}, labels)
	}
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "orderd_build_info", Help: "Always 1. Its labels name the build.",
		ConstLabels: prometheus.Labels{"version": version, "go_version": runtime.Version()},
	}).Set(1)
	m := &Metrics{
		Handler:    promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		duplicates: counter("orderd_duplicates_total", "Repeats answered or refused, by the layer that stopped them.", "layer"),
		callbacks:  counter("orderd_callbacks_total", "Gateway callbacks: fresh, repeat, foreign, ignored, refused or failed.", "gateway", "outcome"),
		requests:   counter("orderd_http_requests_total", "HTTP requests answered.", "route", "status"),
		durations:  histogram("orderd_http_request_duration_seconds", "Time to answer.", "route"),

		gatewayCalls:     counter("orderd_gateway_calls_total", "Calls to gateways: ok, refused, limited, failed or unanswered.", "gateway", "outcome"),
		gatewayDurations: histogram("orderd_gateway_call_duration_seconds", "Time until a gateway begins to answer.", "gateway"),

		webhookDelays: promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
			Name: "orderd_webhook_delay_seconds", Help: "Time from an event to its delivery.",
			Buckets: []float64{0.05, 0.25, 1, 5, 30, 120, 900, 3600, 86400}, // Retries go on for days.
		}),
	}
	for _, layer := range errs.Layers {
		m.duplicates.WithLabelValues(string(layer))
	}
	return m
}

// Duplicate counts a repeat that a layer stopped.
func (m *Metrics) Duplicate(layer errs.Layer) { m.duplicates.WithLabelValues(string(layer)).Inc() }

// Callback counts a callback of a configured gateway.
func (m *Metrics) Callback(gateway, outcome string) {
	m.callbacks.WithLabelValues(gateway, outcome).Inc()
}

// WebhookDelivered counts an event that a receiver took so long after it happened.
func (m *Metrics) WebhookDelivered(delay time.Duration) { m.webhookDelays.Observe(delay.Seconds()) }

// Request counts an answer. route is a pattern, never a path.
func (m *Metrics) Request(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(route).Observe(took.Seconds())
}
