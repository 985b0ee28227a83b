# For promtool test rules.
rule_files: [../../../config/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'canal_lag_seconds{connector="busy", destination="a"}', values: 600x10}
      - {series: 'canal_lag_seconds{connector="paused", destination="a"}', values: 600x10}
      - {series: 'kafka_connect_paused_tasks{connector="busy"}', values: 0x10}
      - {series: 'kafka_connect_paused_tasks{connector="paused"}', values: 1x10}
      - {series: 'kafka_connect_failed_tasks{connector="broken"}', values: 1x10}
      - {series: 'canal_connected{connector="blip", destination="a"}', values: 1x8 0 0}
      - {series: 'canal_connected{connector="down", destination="a"}', values: 0x10}
      - {series: 'canal_stalled{connector="stuck", destination="a"}', values: 0x9 1}
      - {series: 'canal_reconnects_total{connector="flaky", destination="a"}', values: 0+1x10}
      - {series: 'canal_reconnects_total{connector="blip", destination="a"}', values: 0x9 1}
      - {series: 'canal_unsafe_changes_total{connector="lax", destination="a"}', values: 0x9 1}
      - {series: 'canal_destructive_schema_changes_total{connector="lax", destination="a"}', values: 0x9 1}
    promql_expr_test:
      - expr: count by (alertname, connector) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="CanalLagging", connector="busy"}', value: 1}
          - {labels: '{alertname="ConnectTaskFailed", connector="broken"}', value: 1}
          - {labels: '{alertname="CanalDisconnected", connector="down"}', value: 1}
          - {labels: '{alertname="CanalStalled", connector="stuck"}', value: 1}
          - {labels: '{alertname="CanalReconnecting", connector="flaky"}', value: 1}
          - {labels: '{alertname="CanalUnsafeChange", connector="lax"}', value: 1}
          - {labels: '{alertname="CanalDestructiveSchemaChange", connector="lax"}', value: 1}
