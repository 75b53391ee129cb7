# Statistics of two columns, with bounds on one of them.
name: orders_profiling
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: statistics
    type: profiling
    source: orders
    columns: [amount, country]
    health:
      bounds:
        amount.avg: {min: 200, max: 300}
