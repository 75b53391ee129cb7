"""Completeness, schema conformance and SQL: measures that are just a few conditions."""

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import has_type, users_condition
from griffin_airflow.engine.plans import (
    Plan,
    count_marked,
    row_by_row,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs.measures import Completeness, SchemaConformance, SparkSql


def plan_completeness(measure: Completeness, table: Table, cohort: Cohort) -> Plan:
    broken = {name: f"{table.column(name).sql} IS NULL" for name in measure.columns}
    if measure.condition:
        broken[measure.condition] = sql.fails(users_condition(table, measure.condition))
    return count_marked(table, row_by_row(broken), "complete", "incomplete")


def plan_schema_conformance(measure: SchemaConformance, table: Table, cohort: Cohort) -> Plan:
    broken = {}
    for name, types in measure.columns.items():
        column = table.column(name)
        conforms = sql.all_of(has_type(column, declared) for declared in types)
        excused = f"{column.sql} IS NULL OR " if measure.allow_null else ""
        broken[name] = sql.fails(excused + conforms)
    return count_marked(table, row_by_row(broken), "complete", "incomplete")


def plan_spark_sql(measure: SparkSql, table: Table, cohort: Cohort) -> Plan:
    bad = f"coalesce({users_condition(table, measure.bad)}, {measure.null_is_bad})"
    return count_marked(table, row_by_row({measure.bad: bad}), "complete", "incomplete")
