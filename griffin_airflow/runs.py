"""One run of a job, the same from Airflow and from the command line: mark, measure, store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime

from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.hooks.sources import sink_logins
from griffin_airflow.jobs.job import Job, batches
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.results import Measurement, Result, Run, Status
from griffin_airflow.metrics.sinks import deliver
from griffin_airflow.metrics.stores.base import Store

Measurer = Callable[[Sequence[Window]], Iterable[Sequence[Measurement]]]
"""Runs the engine somewhere, and gives back each batch as it is done."""


def refuse_unwindowed_backfill(job: Job) -> None:
    if job.spark_measures and not job.is_windowed:
        raise InputError(
            f"{job.where}: no source has a partition, a pattern or a time column, so a backfill "
            "would record today's data as history"
        )


def without_results(job: Job, windows: Sequence[Window], store: Store) -> list[Window]:
    """The windows in which some measure has no final result, or found no data to measure."""
    settled = defaultdict(set)
    for batch in batches(windows):
        for result in store.read(job.name, batch):
            is_unfinished = result.measuring or result.provisional
            if not is_unfinished and result.status not in (Status.ERROR, Status.MISSING):
                settled[result.window].add(result.measure)
    names = {measure.name for measure in job.spark_measures}
    return [window for window in windows if not names <= settled[window]]


def run_job(
    job: Job, windows: Sequence[Window], store: Store, measurer: Measurer, run: Run | None = None
) -> Iterator[list[Result]]:
    """Each batch's results, once they are stored.

    The windows are marked first, so that a run which is killed leaves no old pass behind.
    """
    names = [measure.name for measure in job.spark_measures]
    if not windows or not names:
        return
    logins = sink_logins(job)
    store.mark_measuring(job.name, names, windows)
    unmeasured = dict.fromkeys(windows)
    try:
        for measurements in measurer(windows):
            results = record(job, measurements, store, run)
            yield results
            deliver(job, results, logins)
            for measurement in measurements:
                unmeasured.pop(measurement.window, None)
        if unmeasured:
            raise MeasureError("Spark ended without giving back all of its results")
    except MeasureError as error:
        # Only the batch in hand: later ones were never tried, and keep their marked values.
        for batch in batches(list(unmeasured))[:1]:
            yield record(job, _failed(job, names, batch, error), store, run)
        raise


def _failed(
    job: Job, names: Sequence[str], windows: Sequence[Window], error: MeasureError
) -> list[Measurement]:
    now, message = datetime.now(UTC), f"{job.where}: {error}"
    return [
        Measurement(
            measure=name, window=window, measured_at=now, problem=Status.ERROR, message=message
        )
        for window in windows
        for name in names
    ]
