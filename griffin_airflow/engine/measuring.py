"""The engine's one entry: a job and its windows in, measurements out, a batch at a time."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing

from pyspark.sql import SparkSession

from griffin_airflow.engine.planner import measure_batch
from griffin_airflow.engine.settings import session_settings
from griffin_airflow.engine.workspace import Connections, Workspace
from griffin_airflow.jobs.job import Job, batches
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Measurement


def measure(
    spark: SparkSession,
    job: Job,
    windows: Sequence[Window],
    connections: Connections | None = None,
) -> Iterator[list[Measurement]]:
    """Whatever goes wrong with one source, measure or window comes back as its `problem`."""
    # PySpark logs each failed query whole, stack trace and row values included.
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True
    for key, value in session_settings(job).items():
        if spark.conf.isModifiable(key):
            spark.conf.set(key, value)
    is_connect = ".connect." in type(spark).__module__
    is_local = not is_connect and str(spark.sparkContext.master).startswith("local")
    application_id = spark.conf.get("spark.app.id", None)
    for batch in batches(windows):
        with closing(Workspace(spark, job, batch, connections or {}, is_local)) as workspace:
            yield measure_batch(workspace, application_id)
