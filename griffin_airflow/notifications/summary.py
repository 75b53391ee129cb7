"""A gate's findings in a few lines: job, window, measure, value and threshold."""

from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.gate import Gate, explain
from griffin_airflow.metrics.results import Result, Status

_SHOWN = 5


def describe(job: Job, result: Result) -> str:
    healthy = f"{result.status} {result.figures.score_text}".strip()
    verdict = explain(result) if result.verdict.reasons else healthy
    return f"{result.window.describe(job.zone)}, {result.measure}: {verdict}"


def summarize(job: Job, gate: Gate) -> str | None:
    """None if nothing failed or warned."""
    warnings = [describe(job, r) for r in gate.results if r.status is Status.WARNING]
    if not (lines := [*gate.failures, *warnings, *gate.pending]):
        return None
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more"]
    heading = "passed with warnings" if gate.is_open else "is not healthy"
    return "\n  ".join([f"{job.name} {heading}:", *lines])
