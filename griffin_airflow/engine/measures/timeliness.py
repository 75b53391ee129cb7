"""Timeliness: each row's latency in milliseconds."""

from math import floor

from pydantic import JsonValue

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import as_timestamp
from griffin_airflow.engine.plans import Aggregate, Plan, Values, aggregate, row_by_row
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.fields import spell_duration
from griffin_airflow.jobs.measures.timeliness import Timeliness, percentile_suffix
from griffin_airflow.metrics.results import Figures

MAX_STEPS = 10_000


def plan(measure: Timeliness, table: Table, cohort: Cohort) -> Plan:
    begin, end = (_millis(table.column(name)) for name in (measure.begin, measure.end))
    latency, broken = f"({end} - {begin})", {}
    wanted = {"total": f"count({latency})", "avg": f"bigint(avg({latency}))"}
    if (limit := measure.max_latency) is not None:
        is_late = f"coalesce({latency} > {limit.total_seconds() * 1000:.0f}, false)"
        broken[f"later than {spell_duration(limit)}"] = is_late
        wanted["late"] = f"count_if({is_late})"
        if not measure.allow_null:
            broken[f"no {measure.begin} or no {measure.end}"] = f"{latency} IS NULL"
            wanted["untimed"] = f"count_if({latency} IS NULL)"
    for fraction in measure.percentiles:
        name = f"percentile_{percentile_suffix(fraction)}"
        wanted[name] = f"percentile_approx({latency}, {fraction!r}D)"
    aggregates = {name: aggregate(table, text) for name, text in wanted.items()}
    if measure.step:
        aggregates["steps"] = _steps(table, latency, round(measure.step.total_seconds() * 1000))

    def figures(values: Values) -> Figures:
        found = {name: values[wanted] for name, wanted in aggregates.items()}
        steps, total = found.pop("steps", None) or [], values.count(aggregates["total"])
        if len(steps) > MAX_STEPS:
            raise MeasureError(f"the latencies fall in over {MAX_STEPS:,} steps; take longer ones")
        metrics: dict[str, JsonValue] = {name: v and floor(v) for name, v in found.items()}
        metrics["total"] = total
        if measure.step:
            metrics["steps"] = [{"step": step, "count": count} for step, count in steps]
        findings = () if total else (f"no row has both {measure.begin} and {measure.end}",)
        if not broken:
            return Figures(metrics=metrics, findings=findings)
        late, untimed = found["late"] or 0, found.get("untimed") or 0
        return Figures(
            metrics=metrics,
            findings=findings,
            total=total + untimed,
            bad=late + untimed,
            causes=dict(zip(broken, (late, untimed), strict=False)),
        )

    return Plan(aggregates.values(), figures, row_by_row(broken) if broken else None)


def _millis(column: Column) -> str:
    if column.is_numeric:
        return f"bigint({column.sql})"
    of_time = f"unix_millis({as_timestamp(column)})"
    return f"coalesce({of_time}, bigint({column.sql}))" if column.is_text else of_time


def _steps(table: Table, latency: str, size: int) -> Aggregate:
    stepped = sql.select(
        [*table.keys, f"{latency} DIV {size} AS step"], table.rows, f"{latency} IS NOT NULL"
    )
    grouping = ", ".join([*table.keys, "step"])
    counted = f"(SELECT {grouping}, count(*) AS n FROM {stepped} GROUP BY {grouping})"
    listed = f"slice(sort_array(collect_list(struct(step, n))), 1, {MAX_STEPS + 1})"
    return aggregate(table, listed, rows=counted)
