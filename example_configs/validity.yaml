# Values keep to their range, pattern and list. Bad rows are set aside.
name: orders_validity
organization: sales
sources:
  orders: {path: ../.work/lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: well_formed
    type: validity
    source: orders
    rules:
      - {column: amount, min: 0, max: 1000}
      - {column: email, pattern: "[^@ ]+@[^@ ]+"}
      - {column: country, allowed: [CH, DE, FR]}
quarantine: {path: ../.work/quarantine}
