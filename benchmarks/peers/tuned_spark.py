"""The Spark that every peer gets: the baseline's settings, and the faster garbage collector."""

import json

from pyspark.sql import SparkSession


def start(**more: str) -> SparkSession:
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.sql.ansi.enabled": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[*]").config(map=settings | more).getOrCreate()


def report(measure: str, counts: dict[str, object]) -> None:
    print(json.dumps({"measure_name": measure, **counts}), flush=True)
