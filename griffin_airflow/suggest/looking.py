"""Looks at a table by running the engine's own measures on it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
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
_SKETCH_ERROR = 0.25  # Five times the standard error of an approximate distinct count.


@dataclass
class ColumnFacts:
    """Each list has an item for each window that was looked at."""

    name: str
    profiles: list[dict[str, Any]]
    wrongly_typed: dict[str, list[int]] = field(default_factory=dict)
    categories: list[str] = field(default_factory=list)
    is_key: bool = False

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
    named = [{"name": f"probe{n}", "source": "data"} | probe for n, probe in enumerate(measures)]
    document = {"name": "suggest", "sources": {"data": source}, "measures": named}
    return validate(Job, document | {"file": "griffin suggest"}, "griffin suggest")


def look(spark: SparkSession, source: Settings, *, header: bool | None = None) -> Look:
    source, times = _with_layout(spark, source)
    grid, now = probe_job(source).grid, datetime.now(UTC)
    windows = [grid.window_at(t) for t in times[-_NEWEST_WINDOWS:]] if grid else [Window(now, now)]
    is_csv = Source(**source).file_format in ("csv", "tsv")
    if is_csv and not (_has_header(spark, source, windows[-1]) if header is None else header):
        source |= {"options": {"header": False}}
    [profiled] = _run(spark, source, windows, [{"type": "profiling", "distinct": "approximate"}])
    windows = [measurement.window for measurement in profiled]
    profiles = [column_profiles(measurement.figures) for measurement in profiled]
    columns = [
        ColumnFacts(name, [profile[name] for profile in profiles])
        for name in profiles[-1]
        if all(name in profile for profile in profiles)
    ]
    _look_closer(spark, source, windows, columns)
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
    spark: SparkSession, source: Settings, windows: list[Window], probes: Sequence[Settings]
) -> list[list[Measurement]]:
    """For each probe, its measurements of the windows that have rows."""
    job = probe_job(source, probes)
    found = [m for batch in measure(spark, job, windows) for m in batch]
    failed = [measurement for measurement in found if measurement.problem is Status.ERROR]
    usable = [measurement for measurement in found if not measurement.problem]
    if failed or not usable:
        raise InputError(re.sub(r"^.*?measure '\w+': ", "", (failed or found)[0].message or ""))
    return [[m for m in usable if m.measure == name] for name in job.measure_names]


def _look_closer(
    spark: SparkSession, source: Settings, windows: list[Window], columns: list[ColumnFacts]
) -> None:
    """Exact counts are costly, so they are taken in one run, and only where the profile hints."""
    probes: list[tuple[Settings, Callable[[list[Figures]], None]]] = []
    for column in columns:
        distinct, only = column.each("approx_distinct_count"), {"columns": [column.name]}
        if "string" in column.types:
            rules = [
                {"name": kind, "column": column.name, "type": kind, "allow_null": True}
                for kind in TEXT_TYPES
            ]
            probes.append(({"type": "validity", "rules": rules}, partial(_note_types, column)))
            if max(distinct) <= _MAX_CATEGORIES * (1 + _SKETCH_ERROR):
                top = {"type": "profiling", "distinct": "off", "top_values": _MAX_CATEGORIES + 1}
                probes.append((top | only, partial(_note_categories, column)))
        if _may_be_key(column, is_first=column is columns[0]):
            probes.append(({"type": "duplication"} | only, partial(_note_key, column)))
    found = _run(spark, source, windows, [probe for probe, _ in probes]) if probes else []
    for (_, note), measurements in zip(probes, found, strict=True):
        note([measurement.figures for measurement in measurements])


def _may_be_key(column: ColumnFacts, *, is_first: bool) -> bool:
    is_named_so = re.search(r"(^|_|\b)(id|key|uuid|code|number)$", column.name, re.IGNORECASE)
    could_be = is_named_so or (is_first and column.types <= {"bigint", "int"})
    distinct, rows = sum(column.each("approx_distinct_count")), sum(column.each("total"))
    is_varied = distinct >= rows * (1 - _SKETCH_ERROR)
    return bool(could_be) and is_varied and not any(column.each("null_count"))


def _note_key(column: ColumnFacts, found: list[Figures]) -> None:
    column.is_key = not any(figures.bad for figures in found)


def _note_types(column: ColumnFacts, found: list[Figures]) -> None:
    column.wrongly_typed = {kind: [f.causes[kind] for f in found] for kind in TEXT_TYPES}


def _note_categories(column: ColumnFacts, found: list[Figures]) -> None:
    counts: Counter[str] = Counter()
    for figures in found:
        listed: Any = figures.metrics[f"{column.name}.top_values"]
        counts.update({entry["value"]: entry["count"] for entry in listed})
    # A rare value hints that there are others which this data did not show.
    if len(counts) <= _MAX_CATEGORIES and min(counts.values(), default=0) >= _ROWS_PER_CATEGORY:
        column.categories = sorted(counts)
