# Example Prometheus rules. They expect the scrape job to be named orderd, as in prometheus.yml.
# Every instance reports the same queues and cases, hence max and min.
groups:
  - name: orderd
    rules:
      - alert: OrderdInstanceDown
        expr: up{job="orderd"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
      - alert: OrderdDatabaseDown
        expr: orderd_database_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so it takes no orders or payments"
      - alert: OrderdRedisDown
        expr: orderd_redis_up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis or write to it (its log says why); form tokens, flash sales, locks and console sign-in get 503"
      - alert: OrderdServerErrors
        expr: sum(rate(orderd_http_requests_total{status=~"5.."}[5m])) / sum(rate(orderd_http_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get a 5xx"
      - alert: OrderdSlowCreates
        expr: histogram_quantile(0.99, sum by (le) (rate(orderd_http_request_duration_seconds_bucket{route="POST /api/orders"}[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "One create in a hundred takes over {{ $value | humanizeDuration }}"
      - alert: OrderdCallbacksNotTaken
        # In a quiet shop one stray callback is a large share, so there must also be several.
        expr: |
          sum by (gateway) (rate(orderd_callbacks_total{outcome=~"refused|failed"}[15m]))
            / sum by (gateway) (rate(orderd_callbacks_total{outcome!="probe"}[15m])) > 0.2
          and sum by (gateway) (increase(orderd_callbacks_total{outcome=~"refused|failed"}[1h])) >= 5
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "Callbacks of {{ $labels.gateway }} are refused or fail; check its secret and the clock"
      - alert: OrderdGatewayFailing
        expr: |
          sum by (gateway) (rate(orderd_gateway_calls_total{outcome=~"failed|unanswered"}[15m]))
            / sum by (gateway) (rate(orderd_gateway_calls_total[15m])) > 0.2
          and sum by (gateway) (increase(orderd_gateway_calls_total{outcome=~"failed|unanswered"}[1h])) >= 5
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.gateway }} fail or get no answer"
      - alert: OrderdPoolExhausted
        expr: rate(orderd_db_connection_wait_seconds_total[5m]) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "On {{ $labels.instance }}, work queues for the {{ $labels.pool }} pool of database connections"
      - alert: OrderdWorkersBehind
        expr: max by (queue) (orderd_queue_oldest_age_seconds{queue=~"events|expiry"}) > 120
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "The {{ $labels.queue }} queue is {{ $value | humanizeDuration }} behind"
      - alert: OrderdWebhooksFailing
        expr: max(orderd_queue_oldest_age_seconds{queue="webhooks"}) > 900
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "A webhook has gone undelivered for {{ $value | humanizeDuration }}"
      - alert: OrderdRefundStuck
        expr: max(orderd_queue_oldest_age_seconds{queue="refunds"}) > 86400
        labels: { severity: ticket }
        annotations:
          summary: "A refund has been pending for {{ $value | humanizeDuration }}"
      - alert: OrderdCasesWaiting
        expr: min(orderd_open_cases) > 0
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} cases wait for a person"
      - alert: OrderdRetryStorm
        expr: sum(rate(orderd_duplicates_total[10m])) > 1 and sum(rate(orderd_duplicates_total[10m])) / sum(rate(orderd_http_requests_total[10m])) > 0.5
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Most requests are repeats. They do no harm, but some caller is not getting its answers"
