"""Shows what a check would have flagged, and stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from griffin_airflow.jobs.anomalies import AnomalyCheck
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.anomalies import checks
from griffin_airflow.metrics.anomalies.detector import FEWEST_ERRORS
from griffin_airflow.metrics.anomalies.forecasts import DAY, Floats
from griffin_airflow.metrics.anomalies.history import remarks_on
from griffin_airflow.metrics.anomalies.series_files import Point
from griffin_airflow.metrics.results import Result


@dataclass(frozen=True)
class Alert:
    row: int
    timestamp: str
    value: float | None
    low: float | None
    high: float | None
    reason: str


@dataclass(frozen=True)
class Replay:
    alerts: list[Alert]
    points: int
    learning: int
    """Points that came too early to be judged."""


def step_in(times: Floats) -> float:
    """From the first points only, which are not judged, so that no verdict looks ahead."""
    gaps = np.diff(np.unique(times)[: FEWEST_ERRORS + 1])
    return float(np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) else DAY


def replay_points(check: AnomalyCheck, points: Sequence[Point]) -> Replay:
    times, values = np.array([(point.seconds, point.value) for point in points]).T
    low, high = checks.ranges(check, step_in(times), times, values)
    alerts = []
    for index in np.flatnonzero((values < low) | (values > high)).tolist():
        point, ends = points[index], (float(low[index]), float(high[index]))
        found = checks.expected(check, check.metric or "value", point.value, *ends)
        alerts.append(
            Alert(point.row, point.timestamp, point.value, found.low, found.high, found.reason)
        )
    return Replay(alerts, len(points), int(np.isnan(low).sum()))


def replay_results(
    job: Job, anomalies: Sequence[AnomalyCheck], history: Sequence[Result]
) -> Replay:
    alerts, learning = [], 0
    for row, remarks in enumerate(remarks_on(job, anomalies, history)):
        result = history[row]
        when = result.window.start.astimezone(job.zone).isoformat()
        learning += any(e.low is None and e.high is None for e in remarks[0].expected)
        for figures, remark in zip((result.figures, *result.groups), remarks, strict=True):
            by_reason = {expected.reason: expected for expected in remark.expected}
            group = f"group {figures.label}: " if figures.group else ""
            for _, reason in remark.objections:
                e = by_reason.get(reason)
                numbers = (figures.number(e.metric), e.low, e.high) if e else (None, None, None)
                alerts.append(Alert(row, when, *numbers, f"{result.measure}: {group}{reason}"))
    return Replay(alerts, len(history), learning)
