"""What a streaming job has to report, and how it is stored."""

from collections.abc import Mapping
from typing import Literal

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sinks import HttpSink
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.results import Measurement, Result, Run, Value
from griffin_airflow.metrics.sinks import deliver
from griffin_airflow.metrics.stores.base import Store


class Update(Value):
    """Storing it twice does no harm."""

    version: Literal[1] = 1
    revised: tuple[Measurement, ...] = ()
    """Whole windows whose figures are new or have changed. Only these go to the sinks."""
    settled: tuple[Measurement, ...] = ()
    """Quiet windows, and those that are nearer to final with the same figures."""


def store_update(
    job: Job, update: Update, store: Store, logins: Mapping[HttpSink, str], run: Run | None = None
) -> list[Result]:
    results = record(job, [*update.revised, *update.settled], store, run)
    deliver(job, results[: len(update.revised)], logins)
    return results
