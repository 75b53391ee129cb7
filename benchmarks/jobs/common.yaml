# What Deequ and cuallee can both measure.
name: common
sources: {src: {path: src}}
measures:
  - {name: filled, type: completeness, source: src, columns: [email, amount]}
  - name: valid
    type: validity
    source: src
    rules:
      - {column: zip, pattern: "[0-9]{5}"}
      - {column: amount, min: 0, max: 900}
      - {column: status, allowed: [new, paid, shipped]}
  - {name: unique_id, type: duplication, source: src, columns: id}
  - name: profile
    type: profiling
    source: src
    columns: [customer_id, amount, quantity]
    distinct: "off"
