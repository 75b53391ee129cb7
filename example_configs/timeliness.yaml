# Each order is received within two minutes of being placed.
name: orders_timeliness
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: prompt
    type: timeliness
    source: orders
    begin: created_at
    end: received_at
    max_latency: 2m
    percentiles: [0.95]
