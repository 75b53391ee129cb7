"""Freshness: how long before the window's end the newest row is dated."""

from datetime import UTC, datetime, timedelta

from pydantic import JsonValue

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import as_timestamp
from griffin_airflow.engine.plans import (
    Plan,
    Values,
    aggregate,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.fields import spell_duration
from griffin_airflow.jobs.measures import Freshness
from griffin_airflow.metrics.results import Figures

_CLOCK_SKEW = timedelta(minutes=5)


def plan(measure: Freshness, table: Table, cohort: Cohort) -> Plan:
    column, now = table.column(measure.column), datetime.now(UTC)
    if column.is_numeric and not measure.format:
        raise MeasureError(
            f"column {column.name!r} holds numbers; set `format` to epoch_seconds, epoch_millis "
            "or a pattern such as yyyyMMdd"
        )
    time = as_timestamp(column, measure.format)
    # One row dated 2999 would otherwise keep a dead table fresh for good.
    is_future = f"{time} > {sql.literal(now + _CLOCK_SKEW)}"
    newest = aggregate(table, f"max(if({is_future}, NULL, unix_millis({time})))")
    future = aggregate(table, f"count_if({is_future})")

    def figures(values: Values) -> Figures:
        metrics: dict[str, JsonValue] = {"age_seconds": None, "future": values.count(future)}
        if values[newest] is None:
            finding = f"{column.name} holds no time that is not in the future"
            return Figures(metrics=metrics, findings=(finding,))
        end = min(cohort.workspace.windows[values.window].end, now)
        age = timedelta(milliseconds=max(0, round(end.timestamp() * 1000) - values[newest]))
        finding = (
            f"the newest {column.name} is {spell_duration(age)} before the window's end; "
            f"the limit is {spell_duration(measure.max_age)}"
        )
        return Figures(
            metrics=metrics | {"age_seconds": age.total_seconds()},
            findings=(finding,) if age > measure.max_age else (),
        )

    return Plan([newest, future], figures)
