"""The steps of `prepare` that are not a query."""

from collections.abc import Sequence

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.failures import ExecutionError, NoDataError
from griffin_airflow.engine.sources.layouts import MALFORMED
from griffin_airflow.engine.tables import TMST, Table
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.steps import FromJson
from griffin_airflow.metrics.results import Status


def from_json(workspace: Workspace, step: FromJson, table: Table, each: Sequence[Table]) -> Table:
    """`each` is the table in each window. Text that is no JSON object gives a row of nulls."""
    text = table.column(table.schema.names[0] if step.from_json is True else step.from_json).text
    is_filled = f"{text} IS NULL OR trim({text}) != ''"
    reader = workspace.spark.read.option("columnNameOfCorruptRecord", MALFORMED)
    texts = (sql.select([f"{text} AS value"], one.rows, f"trim({text}) != ''") for one in each)
    first, *others = (reader.json(workspace.frame(rows)).schema for rows in texts)
    if any(schema != first for schema in others):
        # The planner then takes the windows apart, so that none is read by another's schema.
        raise ExecutionError(f"{table.name}: the windows' JSON has different fields")
    if not first.names:
        raise NoDataError(Status.EMPTY, f"{table.name} has no JSON fields to read")
    schema = t.StructType([field for field in first if field.name != MALFORMED])
    if not schema.names:
        raise MeasureError(f"{table.name}: `from_json` found no JSON object")
    parsed = f"inline_outer(from_json({text}, {sql.literal(t.ArrayType(schema).json())}))"
    rows = sql.select([*table.keys, parsed], table.rows, is_filled)
    return Table(table.name, schema, rows, table.by_window)


def union(workspace: Workspace, tables: Sequence[Table]) -> Table:
    """By name. The tables are all by window, or none is."""
    first = tables[0]
    held = [{name.lower() for name in table.schema.names} - {TMST} for table in tables]
    names = [sql.name(n) for n in first.schema.names if all(n.lower() in own for own in held)]
    if not names:
        raise MeasureError(f"{', '.join(table.name for table in tables)} have no column in common")
    rows = sql.union(sql.select([*names, *first.keys], table.rows) for table in tables)
    schema = workspace.frame(sql.select(names, rows)).schema
    return Table(first.name, schema, rows, first.by_window, added=first.added)
