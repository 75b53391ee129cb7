"""Looks at a table by running the engine's own measures on it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from griffin_airflow.engine.measuring import measure
from griffin_airflow.engine.sources.listing import list_files
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sources import Source
from griffin_airflow.jobs.validation import validate
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.documents import column_profiles
from griffin_airflow.metrics.results import Figures, Measurement, Status
from griffin_airflow.suggest.layout import folder_levels, time_partitions

Settings = dict[str, Any]
TEXT_TYPES = ("bigint", "double", "timestamp")
_NEWEST_WINDOWS = 48
_MAX_CATEGORIES = 10
_ROWS_PER_CATEGORY = 50


@dataclass
class ColumnFacts:
    """Each list has an item for each window that was looked at."""

    name: str
    profiles: list[dict[str, Any]]
    wrongly_typed: dict[str, list[int]] = field(default_factory=dict)
    categories: list[str] = field(default_factory=list)

    def each(self, statistic: str) -> list[Any]:
        return [p[statistic] for p in self.profiles if p.get(statistic) is not None]

    @property
    def types(self) -> set[str]:
        return set(self.each("data_type"))


@dataclass(frozen=True)
class Look:
    source: Settings
    windows: list[Window]
    totals: list[int]
    columns: list[ColumnFacts]

    @property
    def is_parsed_text(self) -> bool:
        return Source(**self.source).file_format in ("csv", "tsv", "json")


def probe_job(source: Settings, measures: Sequence[Settings] = ({"type": "volume"},)) -> Job:
    named = [{"name": probe["type"], "source": "data"} | probe for probe in measures]
    document = {"name": "suggest", "sources": {"data": source}, "measures": named}
    return validate(Job, document | {"file": "griffin suggest"}, "griffin suggest")


def look(spark: SparkSession, source: Settings, *, header: bool | None = None) -> Look:
    source, times = _with_layout(spark, source)
    grid, now = probe_job(source).grid, datetime.now(UTC)
    windows = [grid.window_at(t) for t in times[-_NEWEST_WINDOWS:]] if grid else [Window(now, now)]
    is_csv = Source(**source).file_format in ("csv", "tsv")
    if is_csv and not (_has_header(spark, source, windows[-1]) if header is None else header):
        source |= {"options": {"header": False}}
    profiled = _run(spark, source, windows, {"type": "profiling"})
    windows = [measurement.window for measurement in profiled]
    profiles = [column_profiles(measurement.figures) for measurement in profiled]
    columns = [
        ColumnFacts(name, [profile[name] for profile in profiles])
        for name in profiles[-1]
        if all(name in profile for profile in profiles)
    ]
    _look_at_text(spark, source, windows, [c for c in columns if "string" in c.types])
    return Look(source, windows, columns[0].each("total") if columns else [], columns)


def _with_layout(spark: SparkSession, source: Settings) -> tuple[Settings, list[datetime]]:
    below = []
    if "table" in source:
        with suppress(AnalysisException):
            below = [row[0] for row in spark.sql(f"SHOW PARTITIONS {source['table']}").collect()]
    elif files := list_files(spark, source["path"]):
        root = source["path"].rpartition("://")[2]
        below = [unquote(file).partition(root)[2] for file in files]
        source = {"path": source["path"], "format": Source(path=(files[0],)).file_format} | source
    patterns, times = time_partitions([folder_levels(path) for path in below])
    return source | ({"partition": patterns} if patterns else {}), times


def _has_header(spark: SparkSession, source: Settings, window: Window) -> bool:
    """A header's cells are all different, and none of them is a number or a time."""
    [[found]] = measure(spark, probe_job(source), [window])
    if "repeats the name" in (found.message or ""):
        return False
    return not any(re.fullmatch(r"[-+]?\d[-+\d.,:/TZ ]*", n) for n in found.columns.get("data", ()))


def _run(
    spark: SparkSession, source: Settings, windows: list[Window], probe: Settings
) -> list[Measurement]:
    """The measurements of the windows that have rows."""
    found = [m for batch in measure(spark, probe_job(source, [probe]), windows) for m in batch]
    failed = [measurement for measurement in found if measurement.problem is Status.ERROR]
    usable = [measurement for measurement in found if not measurement.problem]
    if failed or not usable:
        raise InputError(re.sub(r"^.*?measure '\w+': ", "", (failed or found)[0].message or ""))
    return usable


def _look_at_text(
    spark: SparkSession, source: Settings, windows: list[Window], columns: list[ColumnFacts]
) -> None:
    def figures(probe: Settings) -> list[Figures]:
        return [measurement.figures for measurement in _run(spark, source, windows, probe)]

    rules = [
        {"name": f"{kind} {c.name}", "column": c.name, "type": kind, "allow_null": True}
        for c in columns
        for kind in TEXT_TYPES
    ]
    typed = figures({"type": "validity", "rules": rules}) if rules else []
    for column in columns:
        for kind in TEXT_TYPES:
            column.wrongly_typed[kind] = [f.causes[f"{kind} {column.name}"] for f in typed]
    few = [column for column in columns if max(column.each("distinct_count")) <= _MAX_CATEGORIES]
    probe = {"type": "profiling", "distinct": "off", "top_values": _MAX_CATEGORIES}
    tops = figures(probe | {"columns": [column.name for column in few]}) if few else []
    for column in few:
        counts: dict[str, int] = {}
        for top in tops:
            listed: Any = top.metrics[f"{column.name}.top_values"]
            for entry in listed:
                counts[entry["value"]] = counts.get(entry["value"], 0) + entry["count"]
        # A rare value hints that there are others which this data did not show.
        if len(counts) <= _MAX_CATEGORIES and min(counts.values(), default=0) >= _ROWS_PER_CATEGORY:
            column.categories = sorted(counts)
