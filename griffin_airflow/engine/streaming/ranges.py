"""Lets a source row match target rows from the windows around its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.base import Reader
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.streaming.lake import TopicReader
from griffin_airflow.engine.tables import TMST, WINDOW, Table
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.errors import GriffinError
from griffin_airflow.jobs.fields import spell_duration
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures.base import BaseMeasure
from griffin_airflow.jobs.measures.comparison import Accuracy, Comparison, Match
from griffin_airflow.jobs.queries import tables_read
from griffin_airflow.jobs.steps import Union

_FIRST, _LAST = "__first_tmst", "__last_tmst"
_IN_RANGE = Match(source=TMST, target=_FIRST, op="<="), Match(source=TMST, target=_LAST, op=">=")


@dataclass(frozen=True)
class Reach:
    """How many windows before and after a source row's own its match may be."""

    target: str
    before: int
    after: int
    is_plain: bool
    """Whether it only looks rows up. Then no target row need be repeated for each window."""


def topics_behind(job: Job, name: str) -> set[str]:
    """The Kafka sources that a source's rows are made from."""
    found, waiting = set(), [name]
    while waiting:
        found.add(current := waiting.pop())
        source = job.sources[current]
        for step in (None if source.jdbc else source.query, *source.prepare):
            read = tables_read(step, job.sources) if isinstance(step, str) else ()
            waiting += {*read, *(step.union if isinstance(step, Union) else ())} - found
    return found & job.topics.keys()


def reaches(job: Job) -> dict[str, Reach]:
    """By measure. A target that is no stream is read whole, and has none."""
    assert job.stream
    return {
        measure.name: Reach(
            measure.target,
            job.stream.windows_in(job.sources[measure.target].time_range),
            job.stream.windows_in(job.sources[measure.source].time_range),
            is_plain=isinstance(measure, Accuracy) and bool(measure.match) and not measure.key,
        )
        for measure in job.measures
        if isinstance(measure, Comparison) and topics_behind(job, measure.target)
    }


def _label(job: Job, reach: Reach) -> str:
    """A source name for the target's rows in range, which messages show."""
    assert job.stream
    before, after = (spell_duration(n * job.stream.window) for n in (reach.before, reach.after))
    return f"{reach.target} ({'' if reach.is_plain else 'from '}-{before} to +{after})"


def ranged(job: Job) -> tuple[Job, dict[str, Reach]]:
    """The job for the planner, whose targets are names that only a `RangedCohort` knows."""
    by_measure, sources = reaches(job), dict(job.sources)

    def retargeted(measure: BaseMeasure) -> BaseMeasure:
        if not (reach := by_measure.get(measure.name)):
            return measure
        changes: dict[str, object] = {"target": _label(job, reach)}
        if reach.is_plain and isinstance(measure, Accuracy):
            changes["match"] = (*measure.match, *_IN_RANGE)
            source = sources[measure.source]
            sources[measure.source] = source.model_copy(update={"tmst_column": True})
        return measure.model_copy(update=changes)

    measures = tuple(map(retargeted, job.measures))
    targets = {_label(job, reach): reach for reach in by_measure.values()}
    return job.model_copy(update={"measures": measures, "sources": sources}), targets


class RangedCohort(Cohort):
    """The workspace's windows follow each other, and extend as far as any reach."""

    def __init__(
        self,
        workspace: Workspace,
        readers: Mapping[str, Reader | GriffinError],
        windows: Sequence[int],
        targets: Mapping[str, Reach],
    ) -> None:
        super().__init__(workspace, readers, windows)
        self._targets = targets
        self._ranges: dict[str, Table] = {}

    def over(self, windows: Sequence[int]) -> "RangedCohort":
        return RangedCohort(self.workspace, self._readers, windows, self._targets)

    def __getitem__(self, source: str) -> Table:
        if source not in self._targets:
            return super().__getitem__(source)
        if source not in self._ranges:
            self._ranges[source] = self._in_range(self._targets[source])
        return self._ranges[source]

    def _in_range(self, reach: Reach) -> Table:
        around = {w + n for w in self.windows for n in range(-reach.before, reach.after + 1)}
        # Or two broken messages would match each other.
        readers = {
            name: replace(r, skips_malformed=True) if isinstance(r, TopicReader) else r
            for name, r in self._readers.items()
        }
        wide = Cohort(self.workspace, readers, sorted(around))
        table = wide.by_window(wide[reach.target])
        own = WINDOW if table.by_window else str(self.windows[0])
        first, last = f"{own} - {reach.after}", f"{own} + {reach.before}"
        if reach.is_plain:
            return self._with_bounds(table, first, last)
        if len(self.windows) == 1:
            return replace(table, rows=sql.select(table.names, table.rows), by_window=False)
        each = f"explode(sequence({first}, {last})) AS __each"
        rows, is_wanted = sql.select([*table.names, each], table.rows), self.windows
        rows = sql.select([*table.names, f"__each {WINDOW}"], rows, sql.is_in("__each", is_wanted))
        return replace(table, rows=rows)

    def _with_bounds(self, table: Table, first: str, last: str) -> Table:
        """Each row with the stamps of the first and last source windows that it can match."""
        start, following = self.workspace.windows[0], self.workspace.windows[0].end
        step = round((following - start.start).total_seconds() * 1000)
        bounds = {_FIRST: first, _LAST: last}
        stamps = (f"{start.tmst}L + ({n}) * {step}L AS {name}" for name, n in bounds.items())
        return replace(
            table,
            schema=t.StructType([*table.schema, *(t.StructField(n, t.LongType()) for n in bounds)]),
            rows=sql.select([*table.names, *stamps], table.rows),
            by_window=False,
            added=table.added | {*bounds},
        )
