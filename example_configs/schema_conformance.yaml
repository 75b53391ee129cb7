# Postcodes arrive as text, and must read as whole numbers.
name: orders_schema_conformance
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: numeric_zip
    type: schema_conformance
    source: orders
    columns: {zip: int}
