"""Griffin's Interval and Start After as an Airflow timetable."""

from datetime import UTC, datetime, timedelta
from typing import Any, Self

import pendulum
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.fields import spell_duration
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.schedule import Schedule
from griffin_airflow.jobs.validation import validate
from griffin_airflow.jobs.windows import CronGrid, IntervalGrid, Window


class GriffinTimetable(Timetable):
    """One run for each window of a fixed grid, `start_after` past the window's end."""

    def __init__(
        self,
        interval: int | str | timedelta | None = None,
        start_after: int | str | timedelta = 0,
        *,
        cron: str | None = None,
        timezone: str = "UTC",
        start: datetime | str | None = None,
    ) -> None:
        rhythm = {"interval": interval, "cron": cron, "start_after": start_after}
        fields = rhythm | {"timezone": timezone, "start": start}
        self.schedule = validate(Schedule, fields, "GriffinTimetable")
        if not (grid := self.schedule.grid):
            raise InputError("GriffinTimetable: give an `interval` or `cron`")
        self.grid = grid
        delay = spell_duration(self.schedule.start_after)
        self.description = f"{self.summary} in {timezone}, {delay} after each window ends"

    @classmethod
    def of(cls, job: Job) -> Self | None:
        """None for a job with neither a schedule nor partitions, which runs only when asked."""
        if not (grid := job.run_grid):
            return None
        return cls(
            grid.step if isinstance(grid, IntervalGrid) else None,
            job.start_after,
            cron=grid.cron if isinstance(grid, CronGrid) else None,
            timezone=str(grid.zone),
            start=job.schedule.starts_at if job.schedule else None,
        )

    @property
    def summary(self) -> str:
        interval = self.schedule.interval
        return f"every {spell_duration(interval)}" if interval else str(self.schedule.cron)

    def serialize(self) -> dict[str, Any]:
        return self.schedule.model_dump(mode="json")

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)

    def newest_closed(self, now: datetime) -> Window:
        return self.grid.window_before(now.astimezone(UTC) - self.schedule.start_after)

    def infer_manual_data_interval(self, *, run_after: datetime) -> DataInterval:
        """Airflow passes the date that was chosen: its window, unless that is still open."""
        return _interval(min(self.grid.window_at(run_after), self.newest_closed(datetime.now(UTC))))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        bounds = (last.end if last else None, restriction.earliest or self.schedule.starts_at)
        candidates = [self._first_from(bound) for bound in bounds if bound]
        if not restriction.catchup or not candidates:
            candidates.append(self.newest_closed(datetime.now(UTC)))
        window = max(candidates)
        if restriction.latest and window.start > restriction.latest:
            return None
        run_after = pendulum.instance(window.end + self.schedule.start_after)
        return DagRunInfo(run_after=run_after, data_interval=_interval(window))

    def _first_from(self, moment: datetime) -> Window:
        window = self.grid.window_at(moment)
        return window if window.start >= moment else self.grid.window_at(window.end)


def _interval(window: Window) -> DataInterval:
    return DataInterval(pendulum.instance(window.start), pendulum.instance(window.end))
