# A rule in SQL: no customer spends over 10,000 in an hour.
name: orders_spark_sql
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: modest_spending
    type: spark_sql
    source: orders
    query: SELECT customer_id, sum(amount) AS spent FROM orders GROUP BY customer_id
    bad: spent > 10000
