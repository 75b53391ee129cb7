"""A module for each measure, with a function that plans it."""

from collections.abc import Callable
from typing import Any

from griffin_airflow.engine.measures import (
    accuracy,
    attribute_quality,
    duplication,
    expectations,
    freshness,
    profiling,
    query,
    referential_integrity,
    row_checks,
    schema_change,
    timeliness,
    validity,
    volume,
)
from griffin_airflow.engine.plans import Plan
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs import measures as models
from griffin_airflow.jobs.measures.base import SourceMeasure

_PLANNERS: dict[type[SourceMeasure], Callable[[Any, Table, Cohort], Plan]] = {
    models.Accuracy: accuracy.plan,
    models.AttributeQuality: attribute_quality.plan,
    models.Completeness: row_checks.plan_completeness,
    models.Duplication: duplication.plan,
    models.Expectations: expectations.plan,
    models.Freshness: freshness.plan,
    models.Profiling: profiling.plan,
    models.Query: query.plan,
    models.ReferentialIntegrity: referential_integrity.plan,
    models.SchemaChange: schema_change.plan,
    models.SchemaConformance: row_checks.plan_schema_conformance,
    models.SparkSql: row_checks.plan_spark_sql,
    models.Timeliness: timeliness.plan,
    models.Validity: validity.plan,
    models.Volume: volume.plan,
}


def subject(measure: SourceMeasure, cohort: Cohort) -> Table:
    """The rows that a measure looks at."""
    if measure.own_query:
        return cohort.query(measure.own_query, "the query")
    return cohort[measure.source]


def plan(measure: SourceMeasure, table: Table, cohort: Cohort) -> Plan:
    return _PLANNERS[type(measure)](measure, table, cohort)
