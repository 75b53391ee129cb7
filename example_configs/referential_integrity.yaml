# Each order's customer is in a CSV file, which is read whole for every hour.
name: orders_referential_integrity
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
  customers: {path: ../.work/lake/customers.csv, options: {header: true}}
measures:
  - name: known_customer
    type: referential_integrity
    source: orders
    target: customers
    key: {source: customer_id, target: id}
