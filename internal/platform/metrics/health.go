package metrics

import (
	"context"
	"database/sql"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orderd/internal/platform/job"
)

// Health is the state of the whole deployment, as this instance sees it.
type Health struct {
	// These two are known even while the database is down.
	RedisUp bool
	Pools   map[string]sql.DBStats

	OpenCases      int64
	Queues         []job.Backlog
	Holds          map[string]int64 // These are counted by state.
	RecentAttempts []AttemptCount

	ConfirmedOrders   int64
	CreditOutstanding map[string]float64 // This is in minor units, by currency.
}

// AttemptCount is how many of the newest attempts to pay have a gateway and a status.
type AttemptCount struct {
	Gateway, Status string
	Attempts        int64
}

type healthCollector func(context.Context) (Health, error)

func (healthCollector) Describe(chan<- *prometheus.Desc) {}

func (measure healthCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	health, err := measure(ctx)
	s, number := samples(out), map[bool]float64{true: 1}
	s.gauge("orderd_redis_up", "Whether Redis does what this instance needs.", nil, number[health.RedisUp])
	s.gauge("orderd_database_up", "Whether the database answers this instance.", nil, number[err == nil])
	for name, pool := range health.Pools {
		s.addPool(name, pool)
	}
	if err == nil {
		s.addDeployment(health)
	}
}

// samples are what one scrape gets.
type samples chan<- prometheus.Metric

func (s samples) gauge(name, help string, labels prometheus.Labels, value float64) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

func (s samples) counter(name, help string, labels prometheus.Labels, value float64) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, value)
}

func (s samples) addPool(name string, pool sql.DBStats) {
	labels := prometheus.Labels{"pool": name}
	s.gauge("orderd_db_connections_in_use", "Connections of a pool that are busy.", labels, float64(pool.InUse))
	s.gauge("orderd_db_connections_max", "Connections that a pool may have.", labels, float64(pool.MaxOpenConnections))
	s.counter("orderd_db_connection_wait_seconds_total", "Time spent waiting for a free connection.", labels, pool.WaitDuration.Seconds())
}

func (s samples) addDeployment(health Health) {
	s.gauge("orderd_open_cases", "Cases that wait for a person.", nil, float64(health.OpenCases))
	for state, count := range health.Holds {
		s.gauge("orderd_holds", "Holds that have not ended, across all instances.", prometheus.Labels{"state": state}, float64(count))
	}
	for _, count := range health.RecentAttempts {
		labels := prometheus.Labels{"gateway": count.Gateway, "status": count.Status}
		s.gauge("orderd_recent_attempts", "What became of the newest attempts to pay, across all instances.", labels, float64(count.Attempts))
	}
	s.gauge("orderd_confirmed_orders", "Orders to be paid on delivery that are neither shipped nor paid.", nil, float64(health.ConfirmedOrders))
	for currency, total := range health.CreditOutstanding {
		s.gauge("orderd_credit_outstanding", "Store credit that customers hold, in minor units.", prometheus.Labels{"currency": currency}, total)
	}
	for _, q := range health.Queues {
		labels := prometheus.Labels{"queue": q.Queue}
		s.gauge("orderd_queue_depth", "Items in a queue, across all instances.", labels, float64(q.Depth))
		s.gauge("orderd_queue_oldest_age_seconds", "Age of a queue's oldest item.", labels, q.OldestAge.Seconds())
	}
}
