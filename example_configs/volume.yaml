# An hour has at least 500 orders, and about as many as its history suggests.
name: orders_volume
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: rows
    type: volume
    source: orders
    health:
      bounds:
        total: {min: 500}
    anomalies: true
