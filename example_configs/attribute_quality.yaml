# A sample of each hour is scored against a JSON Schema, and leaves a profile to read.
name: orders_attribute_quality
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: attributes
    type: attribute_quality
    source: orders
    data_schema: orders_schema.json
    sample_rows: 500
    report: ../.work/reports
    health:
      bounds:
        email.integrity: {min: 0.99}
