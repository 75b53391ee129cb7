# Every column of the two tables, compared by key.
name: comparison
sources: {src: {path: src}, tgt: {path: tgt}}
measures:
  - {name: copied, type: accuracy, source: src, target: tgt, key: note}
