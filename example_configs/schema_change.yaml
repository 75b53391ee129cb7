# The columns and their types are those of the hour before.
name: orders_schema_change
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - {name: same_columns, type: schema_change, source: orders, allow_added: true}
