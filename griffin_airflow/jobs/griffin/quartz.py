"""A Quartz cron expression as five-field cron, and as a plain interval where it is one."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, takewhile

from croniter import croniter

from griffin_airflow.jobs.griffin.places import Place

_DAY = timedelta(days=1)
_MIDNIGHT = datetime(2001, 1, 1)
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


@dataclass(frozen=True)
class Rhythm:
    """It fires `delay` after each tick of `cron`, which is every `interval` if that is set."""

    cron: str
    delay: timedelta
    interval: timedelta | None = None


def _weekdays(quartz: str) -> str:
    """Quartz counts from 1 for Sunday and cron from 0. Quartz's 6L is croniter's L5."""
    for number, name in enumerate(_WEEKDAYS, 1):
        quartz = quartz.replace(name, str(number))
    quartz = "7" if quartz == "L" else quartz
    shifted = re.sub(r"(?<![#/\d])[1-7](?!\d)", lambda day: str(int(day[0]) - 1), quartz)
    return re.sub(r"(\d)L", r"L\1", shifted)


def rhythm_of(quartz: str, place: Place) -> Rhythm:
    fields = quartz.upper().replace("?", "*").split()
    if len(fields) not in (6, 7):
        raise place.error(f"{quartz!r} is not a Quartz expression of six or seven fields")
    second, minute, hour, day, month, weekday, *year = fields
    if year not in ([], ["*"]):
        place.note(f"no equivalent for the years {year[0]}; pause the DAG when they are over")
    if not (first_second := re.fullmatch("[0-5]?[0-9]", second)):
        place.note(f"no equivalent for the seconds {second}; it runs once in each of its minutes")
    delay = timedelta(seconds=int(second) if first_second else 0)
    days = f"{day} {month} {_weekdays(weekday)}"
    try:
        ticks = croniter(f"{minute} {hour} {days}", _MIDNIGHT - timedelta(seconds=1))
        first = ticks.get_next(datetime)
    except (ValueError, LookupError):
        raise place.error(f"{quartz!r} has no equivalent in cron; write a `schedule`") from None
    if days == "* * *":
        later = takewhile(lambda tick: tick <= first + _DAY, ticks.all_next(datetime))
        [step, *others] = {after - before for before, after in pairwise([first, *later])}
        if not others:
            return Rhythm(f"{minute} {hour} {days}", first - _MIDNIGHT + delay, step)
    # Windows begin on the hour or at midnight, as partitions do.
    if minute.isdigit():
        minute, delay = "0", delay + timedelta(minutes=int(minute))
        if hour.isdigit():
            hour, delay = "0", delay + timedelta(hours=int(hour))
    return Rhythm(f"{minute} {hour} {days}", delay)
