"""Results in the shape of Griffin's documents."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures import MEASURE_TYPES
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Figures, Result, Verdict
from griffin_airflow.metrics.rule_documents import is_reported, window_document

_ONLY_IF_ANY = ("nan_count", "infinite_count")


def griffin_document(result: Result) -> dict[str, Any]:
    return {
        "applicationId": result.application_id,
        "job_name": result.job,
        "tmst": result.window.tmst,
        "measure_name": result.measure,
        "measure_type": MEASURE_TYPES[result.type].griffin_type,
        "data_source": result.source,
        "metrics": _metrics(result.type, result.figures),
    }


def json_lines(job: Job, results: Iterable[Result]) -> Iterator[dict[str, Any]]:
    """What `--json` prints: Griffin's document, and what we know beyond it."""
    if job.documents == "per_measure":
        return (json_line(result, job.zone) for result in results)
    return (_window_line(job, together) for together in _by_window(results))


def sink_documents(job: Job, results: Iterable[Result]) -> list[dict[str, Any]]:
    """Just what Griffin would send, so that its readers keep working."""
    reported = [result for result in results if is_reported(job, result)]
    if job.documents == "per_measure":
        return [griffin_document(result) for result in reported]
    return [window_document(job, together) for together in _by_window(reported)]


def _by_window(results: Iterable[Result]) -> Iterable[list[Result]]:
    windows = defaultdict(list)
    for result in results:
        windows[result.window].append(result)
    return windows.values()


def _window_line(job: Job, results: list[Result]) -> dict[str, Any]:
    """Its status is that of its worst measure."""
    worst = max((result.status for result in results), key=lambda status: status.severity)
    flags = [f for f in ("provisional", "measuring") if any(getattr(r, f) for r in results)]
    return window_document(job, results) | {
        "window": window_json(results[0].window, job.zone),
        "status": worst.value,
        "measures": {result.measure: _judged(result.figures, result.verdict) for result in results},
        **dict.fromkeys(flags, True),
    }


def json_line(result: Result, zone: tzinfo = UTC) -> dict[str, Any]:
    groups = [
        {"group": figures.group, "metrics": _metrics(result.type, figures)}
        | _judged(figures, verdict)
        for figures, verdict in zip(result.groups, result.group_verdicts, strict=True)
    ]
    optional = {
        "groups": groups,
        "records": result.records,
        "provisional": result.provisional,
        "measuring": result.measuring,
    }
    return (
        griffin_document(result)
        | {"window": window_json(result.window, zone)}
        | _judged(result.figures, result.verdict)
        | {key: value for key, value in optional.items() if value}
    )


def window_json(window: Window, zone: tzinfo) -> dict[str, str]:
    return {
        "start": window.start.astimezone(zone).isoformat(),
        "end": window.end.astimezone(zone).isoformat(),
    }


def _judged(figures: Figures, verdict: Verdict) -> dict[str, Any]:
    optional = {
        "causes": figures.causes,
        "reasons": verdict.reasons,
        "expected": [expected.model_dump() for expected in verdict.expected],
    }
    judged = {"status": verdict.status.value, "score": figures.score}
    return judged | {key: value for key, value in optional.items() if value}


def column_profiles(figures: Figures) -> dict[str, dict[str, JsonValue]]:
    """A profile's flat metrics, by column and then by statistic."""
    columns: dict[str, dict[str, JsonValue]] = defaultdict(dict)
    for name, value in figures.metrics.items():
        column, dot, statistic = name.rpartition(".")
        if dot:
            columns[column][statistic] = value
    return columns


def _metrics(measure_type: str, figures: Figures) -> list[dict[str, Any]]:
    if measure_type != "profiling":
        return [{"metric_name": n, "metric_value": _text(v)} for n, v in figures.metrics.items()]
    return [{column: _profile(stats)} for column, stats in column_profiles(figures).items()]


def _profile(statistics: dict[str, JsonValue]) -> dict[str, JsonValue]:
    texts = {n: _text(v) for n, v in statistics.items() if v or n not in _ONLY_IF_ANY}
    if scale := re.fullmatch(r"decimal\(\d+,(\d+)\)", str(statistics["data_type"])):
        for name in ("min", "max"):
            if statistics[name] is not None:
                texts[name] = f"{Decimal(repr(statistics[name])):.{scale[1]}f}"
    return texts


def _text(value: JsonValue) -> JsonValue:
    """A number as Spark casts it to a string. What has no value stays null."""
    if isinstance(value, float) and value and not 1e-3 <= abs(value) < 1e7:
        digits, exponent = f"{Decimal(repr(value)).normalize():E}".split("E")
        return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"
    return str(value).lower() if isinstance(value, int | float) else value
