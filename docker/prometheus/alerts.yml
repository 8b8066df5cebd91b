groups:
  - name: earscape
    rules:
      - alert: EarscapeDown
        expr: up{job="earscape"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: EarscapeFailing
        expr: sum by (instance) (rate(earscape_requests_total{code="internal_error", protocol!="shadow"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Requests are failing through no fault of the caller; the log has the cause.
      - alert: EarscapeOverloaded
        expr: >-
          sum(rate(earscape_requests_total{code="overloaded"}[5m]))
          / sum(rate(earscape_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of requests are turned away; add a replica.
      - alert: EarscapeSlow
        expr: >-
          histogram_quantile(0.95,
          sum by (le) (rate(earscape_request_duration_seconds_bucket{task="scene"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One scene request in twenty takes more than a second.
      - alert: EarscapeModelDamaged
        expr: earscape_model_loaded == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The model {{ $labels.model }} failed its checks; /v1/models says why."
