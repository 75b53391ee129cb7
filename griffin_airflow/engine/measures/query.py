"""A query whose rows are the metrics. It runs on each window alone, which keeps its order."""

import json

from pydantic import JsonValue

from griffin_airflow.engine import sql
from griffin_airflow.engine.plans import Plan, Values
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures.query import ROW_COUNT, ROWS, Query
from griffin_airflow.metrics.results import Figures

Row = dict[str, JsonValue]


def plan(measure: Query, table: Table, cohort: Cohort) -> Plan:
    def figures(values: Values) -> Figures:
        rows = _rows(measure, cohort.only(values.window))
        if measure.total and measure.bad:
            total, bad = (_count(rows, name) for name in (measure.total, measure.bad))
            if bad > total:
                raise MeasureError(f"{measure.bad} is {bad:,}, more than all {total:,} rows")
            return Figures(metrics=rows[0], total=total, bad=bad)
        return Figures(metrics=rows[0] if len(rows) == 1 else {ROW_COUNT: len(rows), ROWS: rows})

    return Plan([], figures)


def _rows(measure: Query, cohort: Cohort) -> list[Row]:
    result = cohort.query(measure.query, "the query")
    fields = (
        f"{sql.literal(c.name)}, {f'unix_millis(timestamp({c.sql}))' if c.is_time else c.sql}"
        for c in result.columns(result.schema.names)
    )
    as_json = f"to_json(named_struct({', '.join(fields)}), map('ignoreNullFields', 'false'))"
    first = f"(SELECT * FROM {result.rows} LIMIT {measure.max_rows + 1})"
    rows = cohort.workspace.frame(sql.select([as_json], first)).collect()
    if len(rows) > measure.max_rows:
        raise MeasureError(
            f"the query gives more than {measure.max_rows:,} rows, too many for metrics; "
            "aggregate them, add a LIMIT or raise `max_rows`"
        )
    return [json.loads(row[0]) for row in rows]


def _count(rows: list[Row], column: str) -> int:
    value = rows[0].get(column) if len(rows) == 1 else None
    if type(value) is not int or value < 0:
        raise MeasureError(f"for a score, the query must give one row with a count in {column!r}")
    return value
