"""A measure's past: as a chart's data, as a row of a grid, and as the start of its trouble."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from griffin_airflow.dashboard.jobs import JobView, MeasureView
from griffin_airflow.jobs.windows import EPOCH, INSTANT, Window
from griffin_airflow.metrics.results import Result, Status
from griffin_airflow.metrics.stores.base import Store
from griffin_airflow.metrics.stores.points import Point, numeric_metrics, plotted, thinned

MAX_POINTS, RECENT_POINTS, DRAWN_POINTS, GRID_WINDOWS, STREAK = 20_000, 100, 400, 24, 200
_TOP = 99.9999


def moment(microseconds: int) -> datetime:
    return EPOCH + timedelta(microseconds=microseconds)


def window_of(point: Point) -> Window:
    return Window(moment(point.start_us), moment(point.end_us))


@dataclass(frozen=True)
class Period:
    start: datetime | None = None
    end: datetime | None = None
    limit: int = MAX_POINTS


def chart(store: Store, view: MeasureView, period: Period, metric: str = "") -> dict[str, Any]:
    """A column for each field of the points, with times in milliseconds."""
    names = view.job.name, view.name
    found = store.points(*names, start=period.start, end=period.end, limit=period.limit)
    points, sample = thinned(found, DRAWN_POINTS), view.result
    if sample and sample.problem and (good := [p for p in found if p.value is not None]):
        sample = next(iter(_results(store, view, good[-1:])), sample)
    metrics = numeric_metrics(sample) if sample else []
    if metric and [metric] != metrics[:1]:
        # Only the documents hold other metrics, so only the points that are drawn are read.
        read = {r.window: plotted(r, metric) for r in _results(store, view, points)}
        points = [p._replace(**read.get(window_of(p), {"value": None})) for p in points]  # type: ignore[arg-type]
    metric = metric or next(iter(metrics), "")
    if metric == "score":  # Or the chart would round one bad row in a billion up to 100%.
        points = [p._replace(value=_TOP) if _TOP < (p.value or 0) < 100 else p for p in points]
    lines = {"fail": sample.fail_below, "warn": sample.warn_below} if sample else {}
    return {
        "job": view.job.name,
        "measure": view.name,
        "metric": metric,
        "metrics": metrics,
        "thresholds": {k: v for k, v in lines.items() if v is not None and metric == "score"},
        "count": len(found),
        "is_cut": len(found) == MAX_POINTS,
        "time": [point.start_us / 1000 for point in points],
        **{
            name: [getattr(point, name) for point in points]
            for name in ("value", "low", "high", "status", "anomalous")
        },
    }


def _results(store: Store, view: MeasureView, points: list[Point]) -> list[Result]:
    found = store.read(view.job.name, list(map(window_of, points)))
    return [result for result in found if result.measure == view.name]


def grid(
    store: Store, job: JobView, last: datetime | None
) -> tuple[list[Window], dict[tuple[str, Window], str]]:
    """The windows up to the one that holds `last`, measured or not, and the state of each cell."""
    schedule = job.card.schedule if job.card else None
    end, windows = last and last + INSTANT, set()
    if job.due and schedule and schedule.grid:
        window = schedule.grid.window_at(last) if last else job.due
        for _ in range(GRID_WINDOWS):
            windows.add(window)
            window = schedule.grid.window_before(window.start)
    limit = GRID_WINDOWS * max(len(job.latest), 1)
    cells = {
        (point.measure, window_of(point)): "measuring" if point.measuring else point.status
        for point in store.points(job.name, end=end, limit=limit)
    }
    return sorted(windows | {window for _, window in cells})[-GRID_WINDOWS:], cells


def as_gated(store: Store, newest: Result, period: Window) -> Result:
    """A stream's worst result in a run's period, as its newest window is still filling up."""
    found = store.history(newest.job, newest.measure, end=period.end, limit=STREAK)
    if newest.status is Status.ERROR or not found:
        return newest
    filled = [r for r in found if r.window.start >= period.start and r.status is not Status.EMPTY]
    return max(reversed(filled), key=lambda result: result.status.severity, default=found[-1])


def trouble(store: Store, result: Result) -> list[Point]:
    """The unbroken run of results that were not healthy, from this one backwards."""
    if result.status is Status.HEALTHY:
        return []
    end = result.window.start + INSTANT
    points = store.points(result.job, result.measure, end=end, limit=STREAK)
    return list(takewhile(lambda point: point.status != Status.HEALTHY, reversed(points)))
