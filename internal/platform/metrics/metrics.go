// Package metrics holds one instance's Prometheus series.
package metrics

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/job"
)

// Health is the state of the whole deployment, as this instance sees it.
type Health struct {
	RedisUp   bool
	OpenCases int64
	Queues    []job.Backlog
	Holds     map[string]int64 // These are counted by state.

	ConfirmedOrders   int64
	CreditOutstanding map[string]float64 // This is in minor units, by currency.
}

// Metrics counts what one instance does.
type Metrics struct {
	// Handler serves the text format.
	Handler http.Handler

	duplicates, callbacks, requests *prometheus.CounterVec
	durations                       *prometheus.HistogramVec
}

// New returns series that call health at each scrape.
func New(health func(context.Context) (Health, error)) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), healthCollector(health))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		Handler:    promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		duplicates: counter("orderd_duplicates_total", "Repeats answered or refused, by the layer that stopped them.", "layer"),
		callbacks:  counter("orderd_callbacks_total", "Gateway callbacks: fresh, repeat, foreign, ignored, refused or failed.", "gateway", "outcome"),
		requests:   counter("orderd_http_requests_total", "HTTP requests answered.", "route", "status"),
		durations: promauto.With(registry).NewHistogramVec(
			prometheus.HistogramOpts{Name: "orderd_http_request_duration_seconds", Help: "Time to answer."}, []string{"route"}),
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

// Request counts an answer. route is a pattern, never a path.
func (m *Metrics) Request(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(route).Observe(took.Seconds())
}

type healthCollector func(context.Context) (Health, error)

func (healthCollector) Describe(chan<- *prometheus.Desc) {}

func (measure healthCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	health, err := measure(ctx)
	number := map[bool]float64{true: 1}
	gauge("orderd_redis_up", "Whether Redis answers this instance, and takes its writes.", nil, number[health.RedisUp])
	gauge("orderd_database_up", "Whether the database answers this instance.", nil, number[err == nil])
	if err != nil {
		return
	}
	gauge("orderd_open_cases", "Cases that wait for a person.", nil, float64(health.OpenCases))
	for state, count := range health.Holds {
		gauge("orderd_holds", "Holds that have not ended, across all instances.", prometheus.Labels{"state": state}, float64(count))
	}
	gauge("orderd_confirmed_orders", "Orders to be paid on delivery that are neither shipped nor paid.", nil, float64(health.ConfirmedOrders))
	for currency, total := range health.CreditOutstanding {
		gauge("orderd_credit_outstanding", "Store credit that customers hold, in minor units.", prometheus.Labels{"currency": currency}, total)
	}
	for _, q := range health.Queues {
		labels := prometheus.Labels{"queue": q.Queue}
		gauge("orderd_queue_depth", "Items in a queue, across all instances.", labels, float64(q.Depth))
		gauge("orderd_queue_oldest_age_seconds", "Age of a queue's oldest item.", labels, q.OldestAge.Seconds())
	}
}
