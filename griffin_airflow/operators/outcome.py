"""How a measuring task ends: with a count for each status, or with what could not be measured."""

from collections import Counter
from collections.abc import Iterable

from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Result, Status
from griffin_airflow.notifications.summary import describe

_SHOWN = 10


def count_statuses(job: Job, batches: Iterable[list[Result]]) -> dict[str, int]:
    """It fails only after the last batch, so that the other results are stored."""
    statuses: Counter[str] = Counter()
    errors: list[str] = []
    for results in batches:
        statuses.update(result.status.value for result in results)
        errors += [describe(job, result) for result in results if result.status is Status.ERROR]
    if errors:
        raise MeasureError("\n  ".join([f"{job.name} could not be measured:", *errors[:_SHOWN]]))
    return dict(statuses)
