# The demo's job. `make demo` generates the lake that all these examples read; then try:
#   griffin run example_configs/orders.yaml --at 2026-01-01T02:00
name: orders
description: Every order reaches the warehouse, and has an email address.
organization: sales
schedule: {interval: 3600, start_after: 300}
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
  warehouse: {path: ../.work/lake/warehouse, partition: YYYYMMdd-HH}
measures:
  - name: copied
    type: accuracy
    source: orders
    target: warehouse
    match: [id, amount]
    health: {fail_below: 99.9, warn_below: 100}
  - name: has_email
    type: completeness
    source: orders
    columns: [email]
