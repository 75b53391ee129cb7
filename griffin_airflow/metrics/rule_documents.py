"""Griffin's 0.6 document, in which all of a window's measures share one map of values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from griffin_airflow.jobs.fields import uniquely_named
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures.query import ROW_COUNT, ROWS
from griffin_airflow.jobs.sinks import Out
from griffin_airflow.metrics.results import Result, Status

Entries = dict[str, JsonValue]


def is_reported(job: Job, result: Result) -> bool:
    """A measure that failed or found its data missing has no values to give."""
    is_known = result.measure in job.measure_names
    has_values = result.problem in (None, Status.EMPTY)
    return is_known and has_values and job.measure(result.measure).out.metrics


def window_document(job: Job, results: Sequence[Result]) -> dict[str, Any]:
    """Of the measures that give one key, the last keeps it; the others' are `measure_key`."""
    order = {name: position for position, name in enumerate(job.measure_names)}
    reported = sorted((r for r in results if is_reported(job, r)), key=lambda r: order[r.measure])
    entries = [
        (result.measure, key, value)
        for result in reported
        for key, value in _entries(job.measure(result.measure).out, result).items()
    ]
    uses_left, named = Counter(key for _, key, _ in entries), []
    for measure, key, value in entries:
        uses_left[key] -= 1
        named.append((f"{measure}_{key}" if uses_left[key] else key, value))
    return {
        "name": job.name,
        "tmst": results[0].window.tmst,
        "value": uniquely_named(named),
        "metadata": {"applicationId": results[0].application_id},
    }


def _entries(out: Out, result: Result) -> Entries:
    figures, name = result.figures, out.name or result.measure
    metrics: dict[str, Any] = figures.metrics
    if result.type == "query" and metrics.keys() == {ROW_COUNT, ROWS}:
        return _flattened(metrics[ROWS], name, out.flatten)
    if result.type == "query" and not result.columns and not out.entries:
        return _flattened([], name, out.flatten)  # With no files to read, the query never ran.
    fraction = None if figures.exact_score is None else float(figures.exact_score / 100)
    known = {"fraction": fraction} | metrics
    row = {key: known.get(metric) for metric, key in out.entries.items()} or metrics
    beside = {key: _renamed(known.get(metric), out) for metric, key in out.top_level.items()}
    return _flattened([row], name, out.flatten) | beside


def _renamed(value: Any, out: Out) -> Any:
    if not isinstance(value, list):
        return value
    return [{out.fields.get(key, key): item for key, item in row.items()} for row in value]


def _flattened(rows: list[Any], name: str, flatten: str) -> Entries:
    if flatten == "array" or (flatten == "default" and len(rows) > 1):
        return {name: rows}
    first: Entries = rows[0] if rows else {}
    return {name: first} if flatten == "map" else first
