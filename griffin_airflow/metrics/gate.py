"""Decides whether data may flow on, from the results for an exact set of windows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result, Status

_SHOWN = 30


@dataclass(frozen=True)
class Gate:
    job: str
    results: tuple[Result, ...]
    failures: tuple[str, ...]
    """Each result that shuts the gate."""
    pending: tuple[str, ...]
    """Each result that is absent, being measured or still provisional."""

    @property
    def is_open(self) -> bool:
        return not self.failures and not self.pending

    def explain(self) -> str:
        if self.is_open:
            return f"{self.job}: all {len(self.results)} results pass"
        lines = [*self.failures, *self.pending]
        if len(lines) > _SHOWN:
            lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more"]
        heading = "is not healthy" if self.failures else "has no final result yet"
        return "\n  ".join([f"{self.job} {heading}:", *lines])


def decide(
    job: Job,
    windows: Sequence[Window],
    stored: Iterable[Result],
    *,
    measures: Sequence[str] = (),
    accept_provisional: bool = False,
) -> Gate:
    """Only the run that measured a provisional result should accept it."""
    names = [job.measure(name).name for name in measures] or job.measure_names
    by_key = {(result.measure, result.window): result for result in stored}
    # A quiet moment on a stream is no fault. A whole period without messages is.
    flowing = {r.measure for r in by_key.values() if job.stream and r.status is not Status.EMPTY}
    results, failures, pending = [], [], []
    for window in windows:
        when, absent = window.describe(job.zone), []
        for name in names:
            if not (result := by_key.get((name, window))):
                absent.append(name)
                continue
            results.append(result)
            if result.measuring:
                pending.append(f"{when}, {name}: is being measured again")
            elif result.provisional and not _is_decided(job, result, accept_provisional):
                pending.append(f"{when}, {name}: is provisional ({result.status} so far)")
            elif not result.status.opens_gate(allow_empty=job.allow_empty or name in flowing):
                failures.append(f"{when}, {name}: {explain(result)}")
        if absent:
            pending.append(f"{when}: no result for {', '.join(absent)}")
    if job.stream and pending and all(r.status is Status.EMPTY for r in results):
        failures = []  # The windows still to come may hold messages.
    return Gate(job.name, tuple(results), tuple(failures), tuple(pending))


def _is_decided(job: Job, result: Result, accept_provisional: bool) -> bool:
    """On a stream, a score that passes and can only rise need not be waited for."""
    if not job.stream:
        return accept_provisional
    measure = job.measure(result.measure)
    is_by_score = not measure.health.bounds and not measure.anomalies
    return result.only_improves and is_by_score and result.status.opens_gate()


def explain(result: Result) -> str:
    text = f"{result.status}: {'; '.join(result.verdict.reasons)}"
    return f"{text}; rows are in {', '.join(result.records)}" if result.records else text
