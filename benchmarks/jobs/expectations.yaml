name: expectations
sources: {src: {path: src}}
measures:
  - {name: suite, type: expectations, source: src, suite: twenty_expectations.json}
