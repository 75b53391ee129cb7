"""Cuts a table into windows by a timestamp column."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import as_timestamp
from griffin_airflow.engine.failures import ExecutionError
from griffin_airflow.engine.sources.base import tagged
from griffin_airflow.engine.tables import WINDOW, Table
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.sources import Source
from griffin_airflow.jobs.windows import INSTANT, wall_clock


def _time(source: Source, table: Table) -> str:
    column = table.column(source.time_column or "")
    if column.is_numeric and not source.time_format:
        raise MeasureError(
            f"time_column {column.name!r} holds numbers; set `time_format` to epoch_seconds, "
            "epoch_millis or a pattern such as yyyyMMdd"
        )
    return column.sql if column.is_time else as_timestamp(column, source.time_format)


def _bounds(workspace: Workspace, source: Source, table: Table, window: int) -> tuple[date, date]:
    """In the column's own type, so that the filter is pushed down."""
    span = source.span(workspace.windows[window], workspace.job.zone)
    zone = source.zone(workspace.job.zone)
    match table.column(source.time_column or "").type:
        case t.DateType():
            last_day = wall_clock(span.end - INSTANT, zone).date()
            return wall_clock(span.start, zone).date(), last_day + timedelta(days=1)
        case t.TimestampNTZType():
            return wall_clock(span.start, zone), wall_clock(span.end, zone)
    return span.start, span.end


def within_windows(
    workspace: Workspace, source: Source, table: Table, windows: Sequence[int]
) -> str:
    starts, ends = zip(*(_bounds(workspace, source, table, w) for w in windows), strict=True)
    time = _time(source, table)
    return f"{time} >= {sql.literal(min(starts))} AND {time} < {sql.literal(max(ends))}"


def cut(workspace: Workspace, source: Source, table: Table, windows: Sequence[int]) -> Table:
    time, column = _time(source, table), table.column(source.time_column or "")
    if not column.is_time:
        # Such a row belongs to no window, so nothing would ever measure it.
        unread = sql.select(["1"], table.rows, f"{column.sql} IS NOT NULL AND {time} IS NULL")
        if workspace.frame(unread).head(1):
            raise (ExecutionError if source.patterns else MeasureError)(
                f"time_column {column.name!r} of {table.name} holds values that are not times; "
                "set `time_format`"
            )
    table = table.filtered(within_windows(workspace, source, table, windows))
    if len(windows) == 1:
        return table
    bounds = ((window, *_bounds(workspace, source, table, window)) for window in windows)
    spans = sql.inline_table([WINDOW, "__from", "__to"], bounds)
    inside = f"{time} >= w.__from AND {time} < w.__to"
    if table.by_window:
        rows = f"(SELECT r.* FROM {table.rows} r JOIN {spans} w USING ({WINDOW}) WHERE {inside})"
        return replace(table, rows=rows)
    return replace(table, rows=tagged(table.rows, spans, inside), by_window=True)
