"""Adds the verdicts of a measure's anomaly checks to its results."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from fnmatch import fnmatchcase

import numpy as np

from griffin_airflow.jobs.anomalies import AnomalyCheck
from griffin_airflow.jobs.fields import nearest
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import wall_clock
from griffin_airflow.metrics.anomalies import checks
from griffin_airflow.metrics.anomalies.detector import Detector
from griffin_airflow.metrics.anomalies.forecasts import DAY
from griffin_airflow.metrics.health import SEVERITY_STATUS, Remarks
from griffin_airflow.metrics.results import Figures, Measurement, Status

_WHOLE = "{}"


def step_of(job: Job) -> float:
    """Seconds between windows. A job with no schedule is taken to run about daily."""
    return job.grid.shortest_step().total_seconds() if job.grid else DAY


def reach_of(job: Job) -> int:
    return Detector(step_of(job)).reach


def remarks_on(
    job: Job, anomalies: Sequence[AnomalyCheck], history: Sequence[Measurement], first: int = 0
) -> list[list[Remarks]]:
    """For each measurement from `first` on: remarks on the whole, then on each of its groups."""
    step, zone = step_of(job), job.zone if job.grid else UTC
    starts = (wall_clock(each.window.start, zone).replace(tzinfo=UTC) for each in history)
    times = np.fromiter((start.timestamp() for start in starts), float)
    parts = [_parts(each) for each in history]
    remarks: dict[tuple[int, str], Remarks] = defaultdict(Remarks)
    for check in anomalies:
        rows_by_series = defaultdict(list)
        for row in range(first, len(history)):
            if parts[row] and (fault := _unknown_metric(check, parts[row][_WHOLE])):
                remarks[row, _WHOLE].objections.append((Status.ERROR, fault))
            for series in _watched(check, parts[row], parts[row - 1] if row else {}):
                rows_by_series[series].append(row)
        for (group, metric), rows in rows_by_series.items():
            values = np.array([_number(part.get(group), metric) for part in parts], float)
            lows, highs = checks.ranges(check, step, times, values, first).tolist()
            for row in rows:
                present = group in parts[row]
                value = float(values[row]) if present else 0
                found = checks.expected(check, metric, value, lows[row - first], highs[row - first])
                if present:
                    remarks[row, group].expected.append(found)
                if found.anomalous:
                    gone = "" if present else f"group {parts[row - 1][group].label} is gone: "
                    objection = SEVERITY_STATUS[check.severity], gone + found.reason
                    remarks[row, group if present else _WHOLE].objections.append(objection)
    return [
        [remarks[row, key] for key in (_WHOLE, *map(_key, history[row].groups))]
        for row in range(first, len(history))
    ]


def _key(figures: Figures) -> str:
    return json.dumps(figures.group, sort_keys=True)


def _parts(measurement: Measurement) -> dict[str, Figures]:
    """Nothing for a window with no data or only some of it: that is no point of any series."""
    if measurement.problem or measurement.provisional:
        return {}
    return {_WHOLE: measurement.figures, **{_key(group): group for group in measurement.groups}}


def _number(figures: Figures | None, metric: str) -> float | None:
    if figures is None:
        return None
    number = figures.number(metric)
    return {"total": figures.total, "bad": figures.bad}.get(metric) if number is None else number


def _metrics(check: AnomalyCheck, figures: Figures) -> list[str]:
    """Those of the check's metrics that are numbers here."""
    for metric in [check.metric] if check.metric else ["score", "total"]:
        if _number(figures, metric) is not None:
            return [metric]
    names = [name for name in figures.names if fnmatchcase(name, check.metric or "*")]
    return [name for name in names if _number(figures, name) is not None]


def _watched(
    check: AnomalyCheck, parts: dict[str, Figures], previous: dict[str, Figures]
) -> Iterator[tuple[str, str]]:
    for group, figures in parts.items():
        yield from ((group, metric) for metric in _metrics(check, figures))
    # A group that has vanished has a row count: zero.
    for group, figures in previous.items() if parts else ():
        if group not in parts and "total" in _metrics(check, figures):
            yield group, "total"


def _unknown_metric(check: AnomalyCheck, figures: Figures) -> str | None:
    """A metric that is null for once is no fault, but a wrong name must not pass as healthy."""
    if _metrics(check, figures):
        return None
    pattern = check.metric or "*"
    named = [name for name in figures.metrics if name == pattern or fnmatchcase(name, pattern)]
    if any(figures.metrics[name] is None for name in named):
        return None
    if named or pattern == "score":
        return f"anomalies: {pattern!r} is not a number in this measure"
    return f"anomalies: no metric {pattern!r}; {nearest(pattern, figures.names)}"
