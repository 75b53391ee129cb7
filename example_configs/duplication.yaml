# No order id comes twice in an hour.
name: orders_duplication
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - {name: one_of_each, type: duplication, source: orders, columns: [id]}
