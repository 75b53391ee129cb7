"""Windows of time, and the grids that cut time into them.

A grid ticks on a zone's wall clock, as partitions do. An hour that the clocks skip has no
window, and an hour that they repeat is one window that spans both passes.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from griffin_airflow.errors import InputError

EPOCH = datetime.fromtimestamp(0, UTC)
INSTANT = timedelta(microseconds=1)
_A_MONDAY = datetime(1970, 1, 5)


@dataclass(frozen=True, order=True)
class Window:
    """From `start` up to, but not including, `end`. Both are held in UTC."""

    start: datetime
    end: datetime

    def __post_init__(self) -> None:
        if self.start.tzinfo is None or self.end.tzinfo is None:
            raise ValueError("a window's ends need a time zone")
        # A plain datetime in UTC: others compare by wall clock, or change how they subtract.
        for name in ("start", "end"):
            moment = getattr(self, name).astimezone(UTC)
            object.__setattr__(self, name, datetime.combine(moment.date(), moment.time(), UTC))
        if self.end < self.start:
            raise ValueError("a window cannot end before it starts")

    @property
    def tmst(self) -> int:
        """Griffin's timestamp: the start, in milliseconds since the epoch."""
        return (self.start - EPOCH) // timedelta(milliseconds=1)

    def describe(self, zone: tzinfo = UTC) -> str:
        start, end = self.start.astimezone(zone), self.end.astimezone(zone)
        clock = "%H:%M:%S" if start.second or end.second else "%H:%M"
        text = start.strftime(f"%Y-%m-%d {clock}")
        if self.start != self.end:
            text += end.strftime(f" to {'' if start.date() == end.date() else '%Y-%m-%d '}{clock}")
        return f"{text} {end.tzname()}"


def wall_clock(moment: datetime, zone: tzinfo) -> datetime:
    local = moment.astimezone(zone)
    return datetime.combine(local.date(), local.time().replace(fold=0))


def first_moment(wall: datetime, zone: tzinfo) -> datetime:
    """The first moment at which the zone's clocks show `wall` or later."""
    first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first <= second:
        return first
    # The clocks skipped this time: find the moment at which they jumped.
    seconds = range(int((first - second).total_seconds()) + 1)
    jump = bisect_left(seconds, wall, key=lambda n: wall_clock(second + timedelta(seconds=n), zone))
    return second + timedelta(seconds=jump)


class Grid(ABC):
    zone: tzinfo

    @abstractmethod
    def _tick_at(self, wall: datetime) -> datetime: ...

    @abstractmethod
    def _tick_after(self, tick: datetime) -> datetime: ...

    def shortest_step(self) -> timedelta:
        ticks = [self._tick_at(_A_MONDAY)]
        for _ in range(12):
            ticks.append(self._tick_after(ticks[-1]))
        return min(ticks[n + 1] - ticks[n] for n in range(12))

    def window_at(self, moment: datetime) -> Window:
        tick = self._tick_at(wall_clock(moment, self.zone))
        while (end := first_moment(following := self._tick_after(tick), self.zone)) <= moment:
            tick = following
        return Window(first_moment(tick, self.zone), end)

    def window_before(self, moment: datetime) -> Window:
        """The newest window that has ended by `moment`."""
        return self.window_at(self.window_at(moment).start - INSTANT)

    def overlapping(self, period: Window) -> Iterator[Window]:
        """Every window that shares time with `period`, or the one that holds an instant."""
        window = self.window_at(period.start)
        yield window
        while window.end < period.end:
            window = self.window_at(window.end)
            yield window


@dataclass(frozen=True)
class IntervalGrid(Grid):
    step: timedelta
    zone: tzinfo
    anchor: datetime = _A_MONDAY

    def _tick_at(self, wall: datetime) -> datetime:
        return wall - (wall - self.anchor) % self.step

    def _tick_after(self, tick: datetime) -> datetime:
        return tick + self.step


@dataclass(frozen=True)
class CronGrid(Grid):
    cron: str
    zone: tzinfo

    def _tick_at(self, wall: datetime) -> datetime:
        from croniter import croniter

        just_after = wall.replace(microsecond=0) + timedelta(seconds=1)
        return croniter(self.cron, just_after).get_prev(datetime)

    def _tick_after(self, tick: datetime) -> datetime:
        from croniter import croniter

        return croniter(self.cron, tick).get_next(datetime)


def parse_time(text: str, zone: tzinfo) -> datetime:
    """An ISO 8601 date or time. With no offset, it is on the zone's clock."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{text!r} is not a time such as 2026-01-31 or 2026-01-31T15:00") from None
    if not 1000 < moment.year < 9000:
        raise InputError(f"{text!r} is not between the years 1000 and 9000")
    return moment if moment.tzinfo else first_moment(moment, zone)
