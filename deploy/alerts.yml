# Prometheus alert rules. docs/operations.md says what to do for each.
groups:
  - name: elek
    rules:
      - alert: ElekDown
        # A stopped container leaves DNS, so a role that is gone has no `up` at all.
        expr: >-
          up{job="elek"} == 0 or absent(up{job="elek"})
          or (count by (role) (last_over_time(up{job="elek"}[1d])) unless count by (role) (up{job="elek"}))
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.role }} {{ $labels.instance }} does not answer"}
      - alert: ElekNotReady
        expr: elek_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.part }} on {{ $labels.instance }} cannot work"}
      - alert: ElekLagGrows
        expr: >-
          sum by (group) (elek_lag_records) > 10000
          and sum by (group) (deriv(elek_lag_records[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.group }} is {{ $value }} records behind"}
      - alert: ElekDeadLetters
        expr: sum(increase(elek_dead_letters_total[15m])) > 100
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} dead letters in 15 minutes"}
      - alert: ElekDeliveriesFail
        expr: >-
          max by (outlet) (elek_deliveries_waiting) > 0
          unless sum by (outlet) (increase(elek_deliveries_total{outcome="done"}[10m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Alerts wait for {{ $labels.outlet }}"}
      - alert: ElekFlagsSurge
        expr: >-
          sum(rate(elek_verdicts_total{outcome="flagged"}[30m])) / sum(rate(elek_verdicts_total[30m])) > 0.25
          and sum(increase(elek_verdicts_total[30m])) > 200
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of posts are flagged"}
      - alert: ElekModelsDiffer
        expr: count(count by (version) (elek_model_info{version!=""})) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} model versions are scoring"}
      - alert: ElekSourceUnhealthy
        expr: elek_source_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.source }} gives no posts"}
      - alert: ElekQuotaSpent
        expr: elek_quota_left_ratio < 0.01
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.budget }} are spent"}
      - alert: ElekRetrainingFails
        expr: elek_retrainings_total{outcome="failed"} > 0 unless elek_retrainings_total offset 1d == elek_retrainings_total
        labels: {severity: warning}
        annotations: {summary: "A retraining cycle has failed"}
