"""A Spark session with the views and caches of one batch, which go when the batch ends."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from griffin_airflow.engine.failures import SPARK_FAILURES, as_error
from griffin_airflow.errors import GriffinError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window

Connections = Mapping[str, Mapping[str, str]]
"""For each connection id that a source names, the reader options that reach it."""
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_QUERIES_AT_ONCE = 4


@dataclass
class Workspace:
    spark: SparkSession
    job: Job
    windows: Sequence[Window]
    """Everywhere else in the engine, a window is its position in this list."""
    connections: Connections
    is_local: bool
    """Whether Spark sees this machine's files, so that a look at one needs no Spark job."""
    _views: list[str] = field(default_factory=list)
    _cached: list[DataFrame] = field(default_factory=list)
    _serial: "count[int]" = field(default_factory=count)

    def view(self, frame: DataFrame, *, cache: bool = False) -> str:
        if cache:
            self._cached.append(frame.persist())
        view = f"__griffin_{uuid4().hex}"
        frame.createOrReplaceTempView(view)
        self._views.append(view)
        return view

    def frame(self, rows: str) -> DataFrame:
        return self.spark.sql(f"SELECT * FROM {rows}")

    def in_few_tasks(self, frame: DataFrame) -> DataFrame:
        """One for each core of this machine. A cluster's size may change, so it is left alone."""
        if not self.is_local:
            return frame
        return frame.coalesce(self.spark.sparkContext.defaultParallelism)

    def unique_name(self) -> str:
        """A prefix for helper columns."""
        return f"__h{next(self._serial)}"

    def close(self) -> None:
        for frame in self._cached:
            frame.unpersist()
        for view in self._views:
            self.spark.catalog.dropTempView(view)


def attempt(work: Callable[[], Outcome]) -> Outcome | GriffinError:
    """A failure is a value, so that it takes nothing else with it."""
    try:
        return work()
    except SPARK_FAILURES as error:
        return as_error(error)


def attempt_each(
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> dict[Item, Outcome | GriffinError]:
    """A few at a time: one query plans while another runs."""
    pool = ThreadPoolExecutor(_QUERIES_AT_ONCE)
    try:
        unique = list(dict.fromkeys(items))
        outcomes = pool.map(lambda item: attempt(lambda: work(item)), unique)
        return dict(zip(unique, outcomes, strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def unwrap(outcome: Outcome | GriffinError) -> Outcome:
    if isinstance(outcome, GriffinError):
        raise outcome
    return outcome
