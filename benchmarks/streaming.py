"""Races a streaming round against Spark's watermarked outer join of the same two topics.

Both share one Spark, and are timed after a small run each. Only the join is given the schema.
"""

import argparse
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import expr

from benchmarks.harness import HEAP
from griffin_airflow.engine.session import spark_session
from griffin_airflow.engine.streaming.rounds import Rounds
from griffin_airflow.hooks.store import open_store
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.rounds import store_update
from tests.servers.kafka import Broker, kafka

START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
PER_SECOND = 1000
FIELDS = {"id": "bigint", "name": "string", "color": "string", "time": "string"}
Counts = tuple[int, int]


def fill(broker: Broker, messages: int) -> tuple[str, str]:
    """One copy in 50 differs, and one in 101 comes too late."""

    def text(n: int, color: str) -> str:
        return (
            f'{{"id": {n}, "name": "Fruit {n % 9973}", "color": "{color}", "time": "t{n // 60}"}}'
        )

    topics, numbers = (broker.topic("source", 2), broker.topic("target", 2)), range(messages)
    broker.send(topics[0], ((START + n / PER_SECOND, text(n, "red")) for n in numbers))
    copies = (
        (START + n / PER_SECOND + (30 if n % 101 else 400), text(n, "red" if n % 50 else "blue"))
        for n in numbers
    )
    broker.send(topics[1], copies)
    for topic in topics:  # The join gives its misses only once a later message moves its watermark.
        broker.send(topic, [(START + messages / PER_SECOND + 3600, text(-1, "red"))])
    return topics


def job_over(servers: str, topics: tuple[str, str]) -> Job:
    sources = {
        name: {"kafka": {"topics": topic, "servers": servers}, "time_range": time_range}
        for name, topic, time_range in zip(("src", "tgt"), topics, ("5m", "1m"), strict=True)
    }
    copied = {"name": "copied", "type": "accuracy", "source": "src", "target": "tgt"}
    document = {"name": topics[0], "stream": {"window": "20s"}, "sources": sources}
    document |= {"measures": [copied | {"match": list(FIELDS)}], "spark": {"driver_memory": HEAP}}
    return Job.model_validate(document)


def ours(spark: SparkSession, job: Job, folder: str) -> Counts:
    with open_store(None) as store:
        Rounds(spark, job, folder, {}, lambda update: store_update(job, update, store, {})).run()
        figures = [result.figures for result in store.history(job.name)]
    return sum(f.total or 0 for f in figures), sum(f.bad or 0 for f in figures)


def outer_join(spark: SparkSession, job: Job, folder: str) -> Counts:
    session, counts = spark.newSession(), [0, 0]
    session.conf.set("spark.sql.shuffle.partitions", os.cpu_count() or 1)

    def side(name: str) -> DataFrame:
        topic, schema = job.topics[name], ", ".join(map(" ".join, FIELDS.items()))
        reader = session.readStream.format("kafka").option("startingOffsets", "earliest")
        reader = reader.option("kafka.bootstrap.servers", topic.servers)
        rows = reader.option("subscribe", topic.topics[0]).load()
        rows = rows.selectExpr(f"inline(array(from_json(string(value), '{schema}')))", "timestamp")
        return rows.withWatermark("timestamp", "30 seconds").alias(name)

    def add(batch: DataFrame, _: int) -> None:
        total, missed = batch.selectExpr("count(*)", "count_if(tgt.id IS NULL)").collect()[0]
        counts[:] = counts[0] + total, counts[1] + missed

    same = " AND ".join(f"src.{field} = tgt.{field}" for field in FIELDS)
    near = "tgt.timestamp >= src.timestamp - INTERVAL 1 MINUTE"
    near += " AND tgt.timestamp <= src.timestamp + INTERVAL 5 MINUTES"
    joined = side("src").join(side("tgt"), expr(f"{same} AND {near}"), "leftOuter")
    writer = joined.selectExpr("struct(tgt.id) AS tgt").writeStream.foreachBatch(add)
    writer.trigger(availableNow=True).start(checkpointLocation=folder).awaitTermination()
    return counts[0], counts[1]


def main(messages: int) -> None:
    with kafka() as broker, TemporaryDirectory() as home:
        os.environ["AIRFLOW_HOME"] = home
        small, full = (job_over(broker.servers, fill(broker, n)) for n in (20_000, messages))
        missed = sum(not (n % 50 and n % 101) for n in range(messages))
        rates = []
        with spark_session(full, {}) as spark:
            for entrant in (ours, outer_join):
                entrant(spark, small, str(Path(home, f"{entrant.__name__}-small")))
                started = time.perf_counter()
                counts = entrant(spark, full, str(Path(home, entrant.__name__)))
                rates.append(2 * messages / (time.perf_counter() - started))
                assert counts == (messages + 1, missed), (entrant.__name__, counts)
    print("| Messages a topic | Ours, a second | Spark's outer join | Ratio |\n|---|---|---|---|")
    print(f"| {messages:,} | {rates[0]:,.0f} | {rates[1]:,.0f} | {rates[0] / rates[1]:.2f}x |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.streaming", description=__doc__)
    parser.add_argument("messages", nargs="?", type=int, default=2_000_000)
    main(parser.parse_args().messages)
