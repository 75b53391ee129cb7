# Each order has a copy in the warehouse, with the same amount and no earlier time.
name: orders_accuracy
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
  warehouse: {path: ../.work/lake/warehouse, partition: YYYYMMdd-HH}
measures:
  - name: copied
    type: accuracy
    source: orders
    target: warehouse
    match:
      - id
      - {source: amount, target: amount, tolerance: 0.01}
      - {source: created_at, target: created_at, op: ">="}   # target >= source
    health: {fail_below: 99.9}
