"""Writes one window's rows: each measure's records, and the job's quarantine.

Executors write them. Each output is a folder of its own for each window, replaced whole.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from griffin_airflow.engine import sql
from griffin_airflow.engine.measures import plan, subject
from griffin_airflow.engine.plans import Marker
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import TMST, Table
from griffin_airflow.engine.workspace import attempt_each
from griffin_airflow.errors import GriffinError
from griffin_airflow.jobs.measures.base import RowMeasure, SourceMeasure
from griffin_airflow.jobs.outputs import Output

BROKEN = "__broken"
STATUS = "__status"


@dataclass(frozen=True)
class Marked:
    """A measure's rows in one window, and how it tells the bad ones."""

    measure: SourceMeasure
    table: Table
    marker: Marker


def write_records(
    cohort: Cohort, measured: Sequence[str]
) -> dict[str, tuple[str, ...] | GriffinError]:
    """Where each measure's rows went. `cohort` holds one window."""
    written: dict[str, tuple[str, ...] | GriffinError] = {}
    writes = {write: names for names, write in _writes(cohort, measured)}
    for write, path in attempt_each(lambda write: write(), writes).items():
        for name in writes[write]:
            if isinstance(before := written.get(name, ()), tuple):
                written[name] = path if isinstance(path, GriffinError) else (*before, path)
    return written


def _writes(
    cohort: Cohort, measured: Sequence[str]
) -> Iterator[tuple[list[str], Callable[[], str]]]:
    job = cohort.workspace.job
    together: dict[str, list[Marked]] = defaultdict(list)
    for measure in job.spark_measures:
        records = measure.records if isinstance(measure, RowMeasure) else None
        if measure.name not in measured or not (records or job.quarantine):
            continue
        table = subject(measure, cohort)
        if not (marker := plan(measure, table, cohort).marker):
            continue
        marked = Marked(measure, table, marker)
        if records:
            rows = with_status(cohort, marked)
            yield [measure.name], partial(_write, cohort, rows, records, measure.name)
        together[measure.name if measure.own_query else measure.source].append(marked)
    if job.quarantine:
        for folder, group in together.items():
            names = [marked.measure.name for marked in group]
            yield names, partial(_quarantine, cohort, folder, group, job.quarantine.clean)


def own_columns(cohort: Cohort, table: Table) -> list[str]:
    """As the source has them, then the window's timestamp."""
    stamp = cohort.workspace.windows[cohort.windows[0]].tmst
    names = [name for name in table.schema.names if name not in (TMST, STATUS, BROKEN)]
    return [*map(sql.name, names), f"{stamp}L AS {TMST}"]


def with_status(cohort: Cohort, marked: Marked) -> str:
    """Griffin's records: every row, with `__tmst` and `__status`."""
    marks = marked.marker(marked.table.rows)
    status = f"if({marks.bad}, 'bad', 'good') AS {STATUS}"
    return sql.select([*own_columns(cohort, marked.table), status], marks.rows)


def _quarantine(cohort: Cohort, folder: str, group: Sequence[Marked], clean: bool) -> str:
    output, table = cohort.workspace.job.quarantine, group[0].table
    assert output
    rows = table.rows
    broken: dict[str, str] = {}
    for marked in group:
        marks = marked.marker(rows)
        rows = marks.rows
        broken |= {f"{marked.measure.name}: {rule}": test for rule, test in marks.broken.items()}
    labels = ", ".join(f"if({test}, {sql.literal(rule)}, NULL)" for rule, test in broken.items())
    reasons = (
        f"concat_ws('; ', {labels})"
        if output.format == "csv"
        else f"array_compact(array({labels}))"
    )
    columns, is_bad = own_columns(cohort, table), sql.any_of(broken.values())
    if clean:
        _write(cohort, sql.select(columns, rows, f"NOT {is_bad}"), output, f"{folder}/clean")
    bad = sql.select([*columns, f"{reasons} AS {BROKEN}"], rows, is_bad)
    return _write(cohort, bad, output, f"{folder}/bad")


def _write(cohort: Cohort, rows: str, output: Output, folder: str) -> str:
    workspace = cohort.workspace
    start = workspace.windows[cohort.windows[0]].start
    path = posixpath.join(output.path, workspace.job.name, folder, f"window={start:%Y%m%dT%H%M%SZ}")
    frame = workspace.in_few_tasks(workspace.frame(rows))  # Each task writes a file.
    writer = frame.write.mode("overwrite").format(output.format)
    as_read = {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
    writer.options(header=True, escape='"', **as_read).save(path)
    return path
