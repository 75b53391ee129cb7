"""Turns any kind of Airflow run into the time that it covers."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from airflow.sdk import Context

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import CronGrid, Grid, IntervalGrid, Window, parse_time
from griffin_airflow.timetables import GriffinTimetable

Moment = str | datetime | None
AskedWindow = Window | Moment | Sequence[Moment] | Mapping[str, Moment]
"""A time inside the window, or a start and an end. Blank text asks for nothing."""


def run_periods(context: Context, job: Job, asked: AskedWindow = None) -> list[Window]:
    """One period, or one for each asset event behind the run. Every task of a run gets the same."""
    if period := asked_period(job, asked):
        return [period]
    run, timetable = context["dag_run"], context["dag"].timetable
    timetable = getattr(timetable, "timetable", timetable)  # The time in "asset or time".
    start, end = run.data_interval_start, run.data_interval_end
    if start and end and run.run_type != "asset_triggered":
        period = _period_ending(end, timetable, job) if start == end else Window(start, end)
        if isinstance(timetable, GriffinTimetable) and run.run_type == "manual":
            period = min(period, timetable.newest_closed(run.run_after))
        return [_closed_during(period, job)]
    if partition := _partition(run.partition_key, context.get("partition_date"), timetable, job):
        return [partition]
    events = [e for listed in context["triggering_asset_events"].values() for e in listed]
    if named := {period for event in events if (period := _event_period(event, job))}:
        return sorted(named)
    if job.timestamp:
        return [Window(job.timestamp, job.timestamp)]
    now = run.run_after.astimezone(UTC)
    return [job.newest_window(now.replace(microsecond=now.microsecond // 1000 * 1000))]


def windows_of(job: Job, periods: Iterable[Window]) -> list[Window]:
    return sorted({window for period in periods for window in job.windows(period)})


def asked_period(job: Job, asked: AskedWindow) -> Window | None:
    if isinstance(asked, Window):
        return asked
    if isinstance(asked, Mapping):
        if asked.keys() != {"start", "end"}:
            raise InputError(f"window: has the keys {list(asked)}, and needs `start` and `end`")
        asked = asked["start"], asked["end"]
    is_range = isinstance(asked, list | tuple)
    ends = asked if isinstance(asked, list | tuple) else (asked, asked)
    if not (times := [parse_time(str(end), job.zone) for end in ends if end]):
        return None
    if len(times) != 2:
        raise InputError("window: a range needs both a start and an end")
    if is_range and times[1] <= times[0]:
        raise InputError(f"window: the end, {ends[1]}, is not after the start, {ends[0]}")
    return Window(*times)


def as_json(period: Window) -> dict[str, str]:
    return {"start": period.start.isoformat(), "end": period.end.isoformat()}


def from_json(period: Mapping[str, str]) -> Window:
    return Window(datetime.fromisoformat(period["start"]), datetime.fromisoformat(period["end"]))


def _cron_grid(timetable: Any) -> Grid | None:
    if not (cron := getattr(timetable, "expression", None)):
        return None
    zone = timetable.timezone
    return CronGrid(cron, ZoneInfo(zone) if isinstance(zone, str) else zone)


def _period_ending(end: datetime, timetable: Any, job: Job) -> Window:
    """For a run whose data interval has no length, as under `@daily`."""
    if delta := getattr(timetable, "delta", None):
        return Window(end - delta, end)
    grid = _cron_grid(timetable) or job.grid
    return grid.window_before(end) if grid else Window(end, end)


def _closed_during(period: Window, job: Job) -> Window:
    """A DAG that runs daily at 02:30 means yesterday, not parts of two days."""
    if not (grid := job.grid):
        return period
    start, end = grid.window_at(period.start).start, grid.window_at(period.end).start
    return Window(start, end) if start < end else period


def _partition(key: str | None, moment: datetime | None, timetable: Any, job: Job) -> Window | None:
    """A partitioned run has a start but no end, and its key need not be a time."""
    if moment and (grid := _cron_grid(timetable)):
        return _closed_during(grid.window_at(moment), job)
    with suppress(ValueError, InputError):
        midnight = parse_time(date.fromisoformat(key or "").isoformat(), job.zone)
        return IntervalGrid(timedelta(days=1), job.zone).window_at(midnight)
    with suppress(InputError):
        return asked_period(job, moment or key)
    return None


def _event_period(event: Any, job: Job) -> Window | None:
    if named := (event.extra or {}).get("window"):
        is_instant = isinstance(named, Mapping) and named.get("start") == named.get("end")
        return asked_period(job, named.get("start") if is_instant else named)
    if partition := _partition(event.partition_key, None, None, job):
        return partition
    producer = event.source_dag_run
    if not (producer and producer.data_interval_end):
        return None
    start, end = producer.data_interval_start, producer.data_interval_end
    return (
        _closed_during(Window(start, end), job) if start < end else _period_ending(end, None, job)
    )
