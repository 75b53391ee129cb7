# A Great Expectations suite, as it was saved.
name: orders_expectations
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - {name: suite, type: expectations, source: orders, suite: orders_suite.json}
