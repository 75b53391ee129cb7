"""The one way in which measurements become stored results."""

from collections.abc import Iterable

from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.health import judge
from griffin_airflow.metrics.results import Measurement, Result, Run
from griffin_airflow.metrics.stores.base import Store


def record(
    job: Job, measurements: Iterable[Measurement], store: Store, run: Run | None = None
) -> list[Result]:
    """Judge and store measurements. The results come back in the same order."""
    results = [judge(job, measurement, run) for measurement in measurements]
    store.write(results)
    return results
