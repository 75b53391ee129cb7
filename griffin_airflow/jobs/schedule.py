"""When a job runs."""

from datetime import UTC, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import field_validator, model_validator

from griffin_airflow.jobs.fields import Delay, Length, Model, Zone
from griffin_airflow.jobs.windows import CronGrid, Grid, IntervalGrid, first_moment, wall_clock


class Schedule(Model):
    interval: Length | None = None
    cron: str | None = None
    start_after: Delay = timedelta()
    timezone: Zone = "UTC"
    start: datetime | None = None

    @field_validator("interval", "start_after")
    @classmethod
    def _whole_seconds(cls, duration: timedelta | None) -> timedelta | None:
        if duration and duration.microseconds:
            raise ValueError("must be whole seconds")
        return duration

    @field_validator("cron")
    @classmethod
    def _ticks(cls, cron: str | None) -> str | None:
        if cron is None:
            return None
        try:
            CronGrid(cron, UTC).shortest_step()
        except ValueError as error:
            raise ValueError(f"{cron!r} is not a usable cron expression: {error}") from None
        if len(cron.split()) > 5:
            raise ValueError("cron takes five fields; `griffin convert` translates Quartz's six")
        return cron

    @model_validator(mode="after")
    def _one_rhythm(self) -> Self:
        if self.interval and self.cron:
            raise ValueError("give `interval` or `cron`, not both")
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def starts_at(self) -> datetime | None:
        return self.start and self.localize(self.start)

    @property
    def grid(self) -> Grid | None:
        if self.cron:
            return CronGrid(self.cron, self.zone)
        if self.interval and self.starts_at:
            midnight = datetime.combine(wall_clock(self.starts_at, self.zone).date(), time())
            return IntervalGrid(self.interval, self.zone, anchor=midnight)
        return IntervalGrid(self.interval, self.zone) if self.interval else None

    def localize(self, moment: datetime) -> datetime:
        """A time with no offset is on this schedule's clock."""
        return moment if moment.tzinfo else first_moment(moment, self.zone)


class Wait(Model):
    """Wait for a window's partitions and done-files before measuring it."""

    timeout: Length = timedelta(hours=1)
    interval: Length = timedelta(minutes=1)
