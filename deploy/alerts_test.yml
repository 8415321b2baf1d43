# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: every rule fires in a shop where all goes wrong
    interval: 1m
    input_series:
      - { series: 'up{job="orderd"}', values: 0x250 }
      - { series: orderd_database_up, values: 0x250 }
      - { series: orderd_redis_up, values: 0x250 }
      - { series: 'orderd_http_requests_total{status="503"}', values: 0+100x250 }
      - { series: 'orderd_http_request_duration_seconds_bucket{route="POST /api/orders",le="1"}', values: 0x250 }
      - { series: 'orderd_http_request_duration_seconds_bucket{route="POST /api/orders",le="2.5"}', values: 0+100x250 }
      - { series: 'orderd_http_request_duration_seconds_bucket{route="POST /api/orders",le="+Inf"}', values: 0+100x250 }
      - { series: 'orderd_callbacks_total{gateway="stripe",outcome="refused"}', values: 0+1x250 }
      - { series: 'orderd_gateway_calls_total{gateway="stripe",outcome="unanswered"}', values: 0+1x250 }
      - { series: 'orderd_db_connection_wait_seconds_total{pool="write"}', values: 0+120x250 }
      - { series: 'orderd_queue_oldest_age_seconds{queue="events"}', values: 300x250 }
      - { series: 'orderd_queue_oldest_age_seconds{queue="webhooks"}', values: 1000x250 }
      - { series: 'orderd_queue_oldest_age_seconds{queue="refunds"}', values: 90000x250 }
      - { series: orderd_open_cases, values: 1x250 }
      - { series: 'orderd_duplicates_total{layer="cache"}', values: 0+90x250 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 245m
        exp_samples:
          - { labels: '{alertname="OrderdInstanceDown"}', value: 1 }
          - { labels: '{alertname="OrderdDatabaseDown"}', value: 1 }
          - { labels: '{alertname="OrderdRedisDown"}', value: 1 }
          - { labels: '{alertname="OrderdServerErrors"}', value: 1 }
          - { labels: '{alertname="OrderdSlowCreates"}', value: 1 }
          - { labels: '{alertname="OrderdCallbacksNotTaken"}', value: 1 }
          - { labels: '{alertname="OrderdGatewayFailing"}', value: 1 }
          - { labels: '{alertname="OrderdPoolExhausted"}', value: 1 }
          - { labels: '{alertname="OrderdWorkersBehind"}', value: 1 }
          - { labels: '{alertname="OrderdWebhooksFailing"}', value: 1 }
          - { labels: '{alertname="OrderdRefundStuck"}', value: 1 }
          - { labels: '{alertname="OrderdCasesWaiting"}', value: 1 }
          - { labels: '{alertname="OrderdRetryStorm"}', value: 1 }

  - name: none fires in a quiet shop that has a stray failure, and probes from WeChat Pay
    interval: 1m
    input_series:
      - { series: 'up{job="orderd"}', values: 1x60 }
      - { series: orderd_database_up, values: 1x60 }
      - { series: orderd_redis_up, values: 1x10 0 1x49 }
      - { series: 'orderd_http_requests_total{status="200"}', values: 0+5x60 }
      - { series: 'orderd_callbacks_total{gateway="wechat",outcome="probe"}', values: 0+1x60 }
      - { series: 'orderd_callbacks_total{gateway="wechat",outcome="refused"}', values: 0x10 1x50 }
      - { series: 'orderd_gateway_calls_total{gateway="wechat",outcome="failed"}', values: 0x10 1x50 }
      - { series: 'orderd_queue_oldest_age_seconds{queue="events"}', values: 1x60 }
      - { series: orderd_open_cases, values: 1x60 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples: []
