# Metrics that another system computes. No Spark is needed:
#   echo '{"name": "payments", "tmst": 1767225600000, "value": {"total": 1000, "miss": 1, "amount": 52.5}}' \
#     | griffin publish - --job example_configs/external.yaml
#   griffin health example_configs/external.yaml --at 2026-01-01
name: billing
organization: finance
schedule: {interval: 1d}
measures:
  - name: payments
    type: external
    bad: miss                    # with `total`, this gives a score
    health:
      fail_below: 99.5
      bounds:
        amount: {min: 0}
    anomalies:
      - {metric: total, direction: down, severity: fail}
      - amount
