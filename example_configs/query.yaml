# Metrics of your own: each column of the query's one row.
name: orders_query
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: takings
    type: query
    source: orders
    query: SELECT sum(amount) AS revenue, count(DISTINCT customer_id) AS buyers FROM orders
    health:
      bounds:
        buyers: {min: 100}
