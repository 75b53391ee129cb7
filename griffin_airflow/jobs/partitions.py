"""Date patterns such as `YYYYMMdd-HH`, in partition columns and in paths."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from griffin_airflow.jobs.windows import CronGrid, Grid, IntervalGrid

# YYYY is the calendar year. In Java it is the week's year, which nobody means in a partition.
_FIELDS = {
    "YYYY": "%Y", "yyyy": "%Y", "YY": "%y", "yy": "%y",
    "MM": "%m", "dd": "%d", "DD": "%d", "HH": "%H", "mm": "%M",
}  # fmt: skip
_TOKEN = re.compile(r"'([^']*)'|([A-Za-z])\2*")
_IN_PATH = re.compile(r"\\#|#([^#]+)#")
_COARSE_TO_FINE = {"%Y": "year", "%m": "month", "%d": "day", "%H": "hour", "%M": "minute"}


def _directive(token: re.Match[str]) -> str:
    if token[1] is not None:
        return token[1]
    if token[0] not in _FIELDS:
        raise ValueError(
            f"{token[0]!r} in {token.string!r} is not one of YYYY, MM, dd, HH and mm; "
            "put fixed text in single quotes"
        )
    return _FIELDS[token[0]]


@lru_cache(256)
def strftime_format(pattern: str) -> str:
    return _TOKEN.sub(_directive, pattern.replace("%", "%%"))


def format_time(pattern: str, local_time: datetime) -> str:
    return local_time.strftime(strftime_format(pattern))


def spellings(pattern: str, local_time: datetime) -> tuple[str, ...]:
    """The ways that writers spell one value: `hour=05` and `hour=5` are the same partition."""
    value = format_time(pattern, local_time)
    if pattern in _FIELDS and value.startswith("0"):
        return value, str(int(value))
    return (value,)


def columns_of(partition: str | Mapping[str, str]) -> dict[str, str]:
    """Each partition column's pattern. In Griffin's short form they are dt, hour and minute."""
    if not isinstance(partition, str):
        return dict(partition)
    if parts := re.fullmatch(r"(.+?)[-/ _]HH(?:[-/ _:](mm))?", partition):
        return {"dt": parts[1], "hour": "HH"} | ({"minute": "mm"} if parts[2] else {})
    return {"dt": partition}


def patterns_in(path: str) -> list[str]:
    return [pattern for pattern in _IN_PATH.findall(path) if pattern]


def fill_path(path: str, local_time: datetime, *, as_glob: bool = False) -> str:
    """Replace each `#pattern#`. As a Hadoop glob, `hour=#HH#` also finds the unpadded folder."""

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return "#"
        values = spellings(found[1], local_time)
        is_whole_value = path[: found.start()].endswith("=")
        return any_of(values) if as_glob and is_whole_value else values[0]

    return _IN_PATH.sub(fill, path)


def any_of(texts: Iterable[str]) -> str:
    """A Hadoop glob that matches any of these."""
    choices = list(texts)
    return choices[0] if len(choices) == 1 else "{" + ",".join(choices) + "}"


def unit_grid(patterns: Iterable[str], zone: tzinfo) -> Grid:
    """The grid of the finest unit in these patterns, which together must name one period."""
    used = set(re.findall("%.", " ".join(map(strftime_format, patterns)).replace("%y", "%Y")))
    units = [directive for directive in _COARSE_TO_FINE if directive in used]
    for position, (directive, name) in enumerate(_COARSE_TO_FINE.items()):
        if directive not in used and (position < len(units) or not units):
            raise ValueError(f"the pattern has no {name} (MM is the month and mm the minute)")
    finest = units[-1]
    if finest in ("%Y", "%m"):
        return CronGrid("0 0 1 1 *" if finest == "%Y" else "0 0 1 * *", zone)
    return IntervalGrid(timedelta(**{f"{_COARSE_TO_FINE[finest]}s": 1}), zone)
