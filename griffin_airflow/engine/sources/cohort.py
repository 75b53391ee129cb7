"""Sorts windows into cohorts whose sources have the same columns, and so can share a plan."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql.types import LongType, NullType, StructField, StructType

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import users_condition
from griffin_airflow.engine.sources import time_column
from griffin_airflow.engine.sources.base import Reader, tagged
from griffin_airflow.engine.sources.readers import open_readers
from griffin_airflow.engine.sources.steps import from_json, union
from griffin_airflow.engine.tables import TMST, WINDOW, Table
from griffin_airflow.engine.workspace import Workspace, attempt, unwrap
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.queries import tables_read, with_column_carried
from griffin_airflow.jobs.steps import FromJson

WINDOW_VIEW = "griffin_window"
_THIS = "this"
Step = tuple[str, int]
"""A source after so many of its `prepare` steps."""


class Cohort:
    def __init__(
        self,
        workspace: Workspace,
        readers: Mapping[str, Reader | GriffinError],
        windows: Sequence[int],
    ) -> None:
        self.workspace, self.windows, self._readers = workspace, windows, readers
        self._steps: dict[Step, Table | GriffinError] = {}
        self._singles: dict[int, Cohort] = {}

    def over(self, windows: Sequence[int]) -> "Cohort":
        return Cohort(self.workspace, self._readers, windows)

    def only(self, window: int) -> "Cohort":
        if len(self.windows) == 1:
            return self
        return self._singles.setdefault(window, self.over([window]))

    def halves(self) -> "list[Cohort]":
        middle = len(self.windows) // 2
        parts = self.windows[:middle], self.windows[middle:]
        return [self.over(windows) for windows in parts]

    def __getitem__(self, source: str) -> Table:
        definition = self.workspace.job.sources[source]
        table = self._step((source, len(definition.prepare)))
        if not definition.tmst_column or TMST in table.schema.names:
            return table
        table = self.by_window(table)
        stamps = ", ".join(f"{window.tmst}L" for window in self.workspace.windows)
        stamp = f"array({stamps})[{WINDOW if table.by_window else self.windows[0]}]"
        schema = StructType([*table.schema, StructField(TMST, LongType())])
        return replace(table, schema=schema, rows=sql.select(["*", f"{stamp} {TMST}"], table.rows))

    def by_window(self, table: Table) -> Table:
        """A table that is read whole, repeated for each window."""
        if table.by_window or len(self.windows) == 1:
            return table
        numbers = sql.inline_table([WINDOW], ([window] for window in self.windows))
        return replace(table, rows=tagged(table.rows, numbers), by_window=True)

    def _step(self, step: Step) -> Table:
        if step not in self._steps:
            self._steps[step] = MeasureError(f"source {step[0]!r} is defined in terms of itself")
            self._steps[step] = attempt(partial(self._build, *step))
        return unwrap(self._steps[step])

    def _build(self, name: str, steps: int) -> Table:
        source, label = self.workspace.job.sources[name], f"source {name!r}"
        if steps:
            return replace(self._prepared(name, steps), name=label)
        if name not in self._readers:
            table = self.query(source.query or "", label)
        else:
            reader = unwrap(self._readers[name])
            reader.shape(self.windows[0])
            table = reader.table(self.windows)
        if source.time_column:
            table = time_column.cut(self.workspace, source, table, self.windows)
        return table.filtered(users_condition(table, source.where)) if source.where else table

    def _prepared(self, name: str, steps: int) -> Table:
        step, before = self.workspace.job.sources[name].prepare[steps - 1], (name, steps - 1)
        if isinstance(step, str):
            return self.query(step, f"source {name!r}, step {steps} of `prepare`", this=before)
        table = self._step(before)
        if isinstance(step, FromJson):
            each = (
                [self.only(w)._step(before) for w in self.windows] if table.by_window else [table]
            )
            return from_json(self.workspace, step, table, each)
        tables = [table, *(self[other] for other in step.union)]
        if any(table.by_window for table in tables):
            tables = [self.by_window(table) for table in tables]
        return union(self.workspace, tables)

    def query(self, query: str, name: str, this: Step | None = None) -> Table:
        """A user's query, which behaves as if it saw one window only."""
        inputs = self._inputs(query, this)
        carried = {label for table in inputs.values() for label in table.added} | {TMST}
        if not any(table.by_window for table in inputs.values()):
            views = {label: sql.select(table.names, table.rows) for label, table in inputs.items()}
            return replace(self._analysed(name, _over(views, query)), added=frozenset(carried))
        first = self.only(self.windows[0]).query(query, name, this)
        merged = attempt(partial(self._merged, query, inputs, first))
        if isinstance(merged, str):
            return replace(first, rows=merged, by_window=True)
        each = ((w, self.only(w).query(query, name, this)) for w in self.windows)
        rows = sql.union(sql.select([*first.names, f"{w} AS {WINDOW}"], t.rows) for w, t in each)
        return replace(first, rows=self._analysed(name, rows).rows, by_window=True)

    def _merged(self, query: str, inputs: Mapping[str, Table], first: Table) -> str | None:
        """All windows in one pass. Spark refuses it if an unknown function is an aggregate."""
        if len(inputs) > 1 or not (
            carrying := with_column_carried(query, f"{WINDOW} AS __carried")
        ):
            return None
        views = {label: sql.select([*t.names, WINDOW], t.rows) for label, t in inputs.items()}
        rows = sql.select([*first.names, f"__carried AS {WINDOW}"], _over(views, carrying))
        return self._analysed(first.name, rows).rows

    def _inputs(self, query: str, this: Step | None) -> dict[str, Table]:
        names = [name for name in self.workspace.job.sources if not this or name != this[0]]
        inputs = {name: self[name] for name in tables_read(query, names)}
        if this:
            inputs |= {name: self._step(this) for name in tables_read(query, [_THIS, this[0]])}
        if tables_read(query, [WINDOW_VIEW]):
            windows = ((n, self.workspace.windows[n]) for n in self.windows)
            listed = ((n, window.start, window.end, window.tmst) for n, window in windows)
            rows = sql.inline_table([WINDOW, "`start`", "`end`", "tmst"], listed)
            schema = StructType([StructField(n, NullType()) for n in ("start", "end", "tmst")])
            inputs[WINDOW_VIEW] = Table(WINDOW_VIEW, schema, rows, len(self.windows) > 1)
        return inputs

    def _analysed(self, name: str, rows: str) -> Table:
        def analyse() -> Table:
            frame = self.workspace.frame(rows)
            return Table(name, frame.schema, self.workspace.view(frame))

        if isinstance(table := attempt(analyse), GriffinError):
            raise MeasureError(f"{name}: {table}")
        return table


def _over(views: Mapping[str, str], query: str) -> str:
    """Common table expressions, not views: Spark Connect resolves a view's name only later."""
    named = ", ".join(f"{sql.name(name)} AS {rows}" for name, rows in views.items())
    return f"({f'WITH {named} ' if named else ''}SELECT * FROM {sql.enclosed(query)})"


def cohorts(workspace: Workspace) -> list[Cohort]:
    readers = open_readers(workspace)

    def shape(reader: Reader | GriffinError, window: int) -> Hashable:
        found = attempt(lambda: unwrap(reader).shape(window))
        return str(found) if isinstance(found, Exception) else found

    alike = defaultdict(list)
    for window in range(len(workspace.windows)):
        alike[tuple(shape(reader, window) for reader in readers.values())].append(window)
    return [Cohort(workspace, readers, windows) for windows in alike.values()]
