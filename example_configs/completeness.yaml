# No order lacks its customer or email, judged for each country.
name: orders_completeness
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: filled_in
    type: completeness
    source: orders
    columns: [customer_id, email]
    group_by: country
