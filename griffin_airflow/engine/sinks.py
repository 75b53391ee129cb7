"""The part of the sinks that needs Spark: Griffin's folder for a window, and shown records."""

import json
import posixpath
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

from griffin_airflow.engine import sql
from griffin_airflow.engine.folders import Folder
from griffin_airflow.engine.measures import plan, subject
from griffin_airflow.engine.records import STATUS, own_columns
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import TMST
from griffin_airflow.engine.workspace import attempt
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.measures import Query
from griffin_airflow.jobs.measures.base import SourceMeasure
from griffin_airflow.jobs.sinks import ConsoleSink, HdfsSink
from griffin_airflow.metrics.documents import sink_documents
from griffin_airflow.metrics.health import judge
from griffin_airflow.metrics.results import Measurement, Status

_SHOWN_CHARACTERS = 200


def write_sinks(cohort: Cohort, measurements: Sequence[Measurement]) -> list[Measurement]:
    """One window's measurements, with their record files or else with why a sink failed."""
    job, written = cohort.workspace.job, list(measurements)
    for sink in job.sinks:
        if isinstance(sink, ConsoleSink):
            written = [_after(m, attempt(partial(_show, cohort, sink, m)), sink) for m in written]
        elif isinstance(sink, HdfsSink):
            files = attempt(partial(_write_folder, cohort, sink, written))
            written = [
                _after(m, files if isinstance(files, GriffinError) else files[m.measure], sink)
                for m in written
            ]
    return written


def _after(
    measurement: Measurement, files: list[str] | GriffinError, sink: ConsoleSink | HdfsSink
) -> Measurement:
    if not isinstance(files, GriffinError):
        return measurement.model_copy(update={"records": (*measurement.records, *files[:1])})
    if measurement.problem is Status.ERROR:
        return measurement
    message = f"measure {measurement.measure!r}: the {sink.type} sink failed: {files}"
    return measurement.model_copy(update={"problem": Status.ERROR, "message": message})


def _write_folder(
    cohort: Cohort, sink: HdfsSink, measurements: Sequence[Measurement]
) -> dict[str, list[str]]:
    job, first = cohort.workspace.job, measurements[0]
    path = posixpath.join(sink.path, job.name, str(first.window.tmst))
    folder = Folder(cohort.workspace.spark, path)
    folder.put("_START", [first.application_id or ""])
    files: dict[str, list[str]] = {measurement.measure: [] for measurement in measurements}
    for measurement in measurements:
        name = job.measure(measurement.measure).out.records
        lines = _record_lines(cohort, measurement, sink.max_rows)
        for n, line in enumerate(lines):  # Each file takes its other lines from the same iterator.
            part = chain([line], islice(lines, sink.rows_per_file - 1))
            files[measurement.measure].append(folder.put(f"{name}.{n}" if n else f"{name}", part))
    if documents := sink_documents(job, [judge(job, measurement) for measurement in measurements]):
        folder.put("_METRICS", map(json.dumps, documents))
    if all(measurement.problem in (None, Status.EMPTY) for measurement in measurements):
        folder.put("_FINISH", [])
    return files


def _show(cohort: Cohort, sink: ConsoleSink, measurement: Measurement) -> list[str]:
    """In the driver's own output, as in Griffin: rows never travel with the results."""
    out = cohort.workspace.job.measure(measurement.measure).out
    for line in _record_lines(cohort, measurement, sink.rows) if out.console else ():
        is_cut = sink.truncate and len(line) > _SHOWN_CHARACTERS
        print(
            f"{out.records}:", f"{line[:_SHOWN_CHARACTERS]}..." if is_cut else line, file=sys.stderr
        )
    return []


def _record_lines(cohort: Cohort, measurement: Measurement, limit: int | None) -> Iterator[str]:
    """JSON with no null fields. The driver holds one of Spark's partitions at a time."""
    measure = cohort.workspace.job.measure(measurement.measure)
    if measure.out.records and isinstance(measure, SourceMeasure) and not measurement.problem:
        frame = cohort.workspace.frame(_records(cohort, measure))
        lines = (frame if limit is None else frame.limit(limit)).selectExpr("to_json(struct(*))")
        yield from (row[0] for row in lines.toLocalIterator())


def _records(cohort: Cohort, measure: SourceMeasure) -> str:
    out = measure.out
    if query := out.query or (isinstance(measure, Query) and measure.query):
        return cohort.query(query, "the records' query").rows
    table = subject(measure, cohort)
    if not (marker := plan(measure, table, cohort).marker):
        raise MeasureError("`out.records` needs a measure that marks rows, or an `out.query`")
    marks, columns = marker(table.rows), own_columns(cohort, table)
    if measure.own_query and TMST not in table.schema.names:
        columns.pop()
    if out.rows == "all":
        columns.append(f"if({marks.bad}, 'bad', 'good') AS {STATUS}")
    rows = sql.select(columns, marks.rows, marks.bad if out.rows == "bad" else None)
    return sql.select(out.select, rows) if out.select else rows
