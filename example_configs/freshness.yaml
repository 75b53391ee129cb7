# Orders were still coming in as the hour ended.
name: orders_freshness
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - {name: recent, type: freshness, source: orders, column: created_at, max_age: 10m}
