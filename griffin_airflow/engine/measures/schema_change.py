"""Schema change against declared columns. The previous window's are compared when it is stored."""

from griffin_airflow.engine.plans import Plan
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.sources.layouts import schema_of
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs.measures import SchemaChange
from griffin_airflow.metrics.results import Figures
from griffin_airflow.metrics.schema_change import compare


def plan(measure: SchemaChange, table: Table, cohort: Cohort) -> Plan:
    if not measure.columns:
        return Plan([], lambda values: Figures())
    # Through Spark, so that `long` and `bigint` are one type.
    declared = schema_of(cohort.workspace, measure.columns)
    expected = {field.name: field.dataType.simpleString() for field in declared}
    figures = compare(expected, table.types, allow_added=measure.allow_added)
    return Plan([], lambda values: figures)
