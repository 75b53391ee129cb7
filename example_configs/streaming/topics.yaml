# Does every message of the topic `source` reach the topic `target`?
name: topics
stream: {window: 20s, every: 1m}
sources:
  src:
    kafka: {topics: source, conn_id: kafka_default}
    time_range: 5m # its match may come five minutes later
  tgt:
    kafka: {topics: target, conn_id: kafka_default}
    time_range: 1m # or one minute earlier
measures:
  - name: copied
    type: accuracy
    source: src
    target: tgt
    match: [id, name, color, time]
    health: {fail_below: 99}
  - name: named
    type: completeness
    source: src
    columns: [id, name]
