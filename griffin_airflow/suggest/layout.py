"""Tells a source's format and partitions from the names of its files."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote

from griffin_airflow.jobs.partitions import strftime_format

_DATE_PATTERNS = ("YYYYMMdd", "YYYY-MM-dd", "YYYYMMddHH", "YYYY-MM")
_UNIT_PATTERNS = {"year": "YYYY", "month": "MM", "day": "dd", "hour": "HH", "hr": "HH"}
Levels = list[tuple[str, str]]


def folder_levels(path: str) -> Levels:
    return [(name, unquote(value)) for name, value in re.findall(r"([^/=]+)=([^/]+)", path)]


def time_partitions(paths: list[Levels]) -> tuple[dict[str, str], list[datetime]]:
    """The leading folder levels that spell a time, and each time that they spell."""
    patterns: dict[str, str] = {}
    times: list[datetime] = []
    for name, value in paths[0] if paths else ():
        is_date = len(value) > 4
        for pattern in _DATE_PATTERNS if is_date else [_UNIT_PATTERNS.get(name.lower(), "?")]:
            with suppress(ValueError):
                times = _times(patterns | {name: pattern}, paths)
                patterns[name] = pattern
                break
        if name not in patterns:
            break
    return (patterns, times) if times and times[0].year > 1900 else ({}, [])


def _times(patterns: dict[str, str], paths: list[Levels]) -> list[datetime]:
    spelling = "/".join(map(strftime_format, patterns.values()))
    texts = {"/".join(value for _, value in levels[: len(patterns)]) for levels in paths}
    return sorted({datetime.strptime(text, spelling).replace(tzinfo=UTC) for text in texts})
