"""A source that Spark reads as one table: a catalog's, a database's, or Delta's and the like."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import product
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.base import Values, in_partitions, missing, with_windows
from griffin_airflow.engine.sources.time_column import within_windows
from griffin_airflow.engine.tables import TMST, Column, Table
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.locations import describe
from griffin_airflow.jobs.partitions import patterns_in, spellings
from griffin_airflow.jobs.sources import Source


class CatalogReader:
    def __init__(self, workspace: Workspace, name: str, source: Source) -> None:
        self._workspace, self._name, self._source = workspace, name, source
        frame = self._load()
        whole = Table(f"source {name!r}", frame.schema, workspace.view(frame))
        self._schema = whole.schema
        self._columns = [whole.column(column) for column in source.partition_columns]
        self._wanted = [
            {
                time: self._spelled(time)
                for time in source.partition_times(window, workspace.job.zone)
            }
            for window in workspace.windows
        ]
        everything = range(len(workspace.windows))
        self._rows = self._select(whole.rows, everything, tag=False)
        if source.jdbc:
            # One query, with the windows pushed down: all measures then see the same rows.
            if source.time_column:
                bounds = within_windows(workspace, source, whole, everything)
                self._rows = sql.select(["*"], self._rows, bounds)
            self._rows = workspace.view(workspace.frame(self._rows), cache=True)
        self._present = self._partitions_present() if self._columns else None

    def _load(self) -> DataFrame:
        source, reader = self._source, self._workspace.spark.read
        if source.jdbc:
            if source.jdbc.conn_id not in self._workspace.connections:
                raise MeasureError(f"no credentials came for connection {source.jdbc.conn_id!r}")
            options = {"fetchsize": "10000", "preferTimestampNTZ": "true"}
            options |= self._workspace.connections[source.jdbc.conn_id]
            options |= {"driver": source.jdbc.driver} if source.jdbc.driver else {}
            options["dbtable"] = source.table or f"{sql.enclosed(source.query or '')} griffin_rows"
            return reader.format("jdbc").options(**(options | source.options)).load()
        if source.table:
            return reader.options(**source.options).table(source.table)
        if len(source.path) > 1 or any(map(patterns_in, source.path)):
            raise MeasureError(
                f"a {source.format} source takes one path with no pattern; "
                "window it with `partition` or `time_column`"
            )
        return reader.format(source.file_format).options(**source.options).load(*source.path)

    def _spelled(self, local_time: datetime) -> list[Values]:
        """In each column's own type, so that the filter is pushed down."""
        pairs = zip(self._columns, self._source.partition_columns.values(), strict=True)
        return list(product(*(_typed(column, pattern, local_time) for column, pattern in pairs)))

    def _select(self, rows: str, windows: Sequence[int], *, tag: bool) -> str:
        wanted = {w: [v for values in self._wanted[w].values() for v in values] for w in windows}
        columns = [column.sql for column in self._columns]
        rows = in_partitions(rows, columns, wanted)
        return with_windows(rows, columns, wanted) if tag else rows

    def _partitions_present(self) -> set[tuple[str, ...]]:
        """From the catalog where it lists them. Elsewhere a partition exists if it has rows."""
        if self._source.table and not self._source.jdbc:
            try:
                listed = self._workspace.spark.sql(
                    f"SHOW PARTITIONS {self._source.table}"
                ).collect()
            except AnalysisException:
                listed = []
            specs = [
                {key.lower(): unquote(value) for key, _, value in levels}
                for levels in (
                    (step.partition("=") for step in row[0].split("/")) for row in listed
                )
            ]
            if specs and all(column.name.lower() in specs[0] for column in self._columns):
                return {
                    tuple(_listed(column, spec[column.name.lower()]) for column in self._columns)
                    for spec in specs
                }
        columns = ", ".join(column.sql for column in self._columns)
        found = self._workspace.spark.sql(f"SELECT DISTINCT {columns} FROM {self._rows}").collect()
        return {tuple(map(str, row)) for row in found}

    def shape(self, window: int) -> Hashable:
        absent = [
            describe(self._source, local_time)
            for local_time, spelled in self._wanted[window].items()
            if self._present is not None
            and not any(tuple(map(str, values)) in self._present for values in spelled)
        ]
        if absent:
            raise missing(self._name, absent)
        return None

    def table(self, windows: Sequence[int]) -> Table:
        by_window = len(windows) > 1 and bool(self._columns)
        added = frozenset([TMST, *(column.sql.strip("`") for column in self._columns)])
        rows = self._select(self._rows, windows, tag=by_window)
        return Table(f"source {self._name!r}", self._schema, rows, by_window, added=added)


def _typed(column: Column, pattern: str, local_time: datetime) -> Sequence[sql.Constant]:
    if isinstance(column.type, t.DateType):
        return [local_time.date()]
    values = spellings(pattern, local_time)
    if column.is_text:
        return values
    if column.is_numeric and values[0].isdigit():
        return [int(values[0])]
    raise MeasureError(
        f"partition column {column.name!r} is of type {column.type.simpleString()}, which the "
        f"pattern {pattern!r} does not fit; for a timestamp, use `time_column`"
    )


def _listed(column: Column, value: str) -> str:
    return str(int(value)) if column.is_numeric and value.isdigit() else value
