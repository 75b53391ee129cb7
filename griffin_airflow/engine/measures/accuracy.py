"""Accuracy: a source row is accurate if some target row meets every comparison."""

from collections.abc import Sequence
from dataclasses import replace

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import Side
from griffin_airflow.engine.measures import keyed_accuracy
from griffin_airflow.engine.measures.matching import Comparison, aligned, with_found
from griffin_airflow.engine.plans import Marks, Plan, count_marked
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.jobs.measures.comparison import Accuracy, Match


def plan(measure: Accuracy, table: Table, cohort: Cohort) -> Plan:
    target, found = cohort[measure.target], cohort.workspace.unique_name()
    table = aligned(table, target, cohort)
    if measure.condition:
        return _plan_condition(measure, measure.condition, table, target, cohort)
    if measure.key and table.by_window:
        target = cohort.by_window(target)  # Its extra rows are counted for each window.
    key = [_comparison(measure, Match(**dict(pair)), table, target) for pair in measure.key]
    compared = [_comparison(measure, match, table, target) for match in _matches(measure, table)]

    def marker(rows: str) -> Marks:
        looked_up = with_found(rows, target, [*key, *compared], measure.nulls_match, found)
        return Marks(looked_up, {f"no match in {measure.target}": f"NOT {found}"})

    if not key:
        return count_marked(table, marker, "accurate", "inaccurate")
    return keyed_accuracy.Keyed(table, target, key, compared, measure.nulls_match, found).plan(
        marker
    )


def _plan_condition(
    measure: Accuracy, condition: str, table: Table, target: Table, cohort: Cohort
) -> Plan:
    found, meets = cohort.workspace.unique_name(), sql.enclosed(condition)
    # A join refuses a column that both sides have, which a subquery would take for the target's.
    joined = f"{table.rows} source JOIN {target.rows} target ON {meets}"
    _ = cohort.workspace.frame(sql.select(["1"], joined)).schema
    tests = sql.all_of([*(f"source.{key} = target.{key}" for key in target.keys), meets])

    def marker(rows: str) -> Marks:
        exists = f"EXISTS (SELECT 1 FROM {target.rows} target WHERE {tests}) AS {found}"
        looked_up = sql.select(["source.*", exists], f"{rows} source")
        return Marks(looked_up, {f"no match in {measure.target}": f"NOT {found}"})

    return count_marked(table, marker, "accurate", "inaccurate")


def _comparison(measure: Accuracy, match: Match, source: Table, target: Table) -> Comparison:
    comparison = Comparison.of(match, source, target)
    if not measure.empty_is_null:
        return comparison
    return replace(
        comparison,
        source=_empty_as_null(comparison.source, source.column(match.source)),
        target=_empty_as_null(comparison.target, target.column(match.target)),
    )


def _empty_as_null(side: Side, column: Column) -> Side:
    if not column.is_text:
        return side
    is_null = f"(coalesce({column.sql}, '') = '')"
    return replace(side, value=f"if({is_null}, NULL, {side.value})", is_null=is_null)


def _matches(measure: Accuracy, source: Table) -> Sequence[Match]:
    """With only a key, every other source column: one that the target lacks is an error."""
    in_key = {source.column(pair.source).sql for pair in measure.key}
    others = (column.name for column in source.columns() if column.sql not in in_key)
    return measure.match or [Match(source=name, target=name) for name in others]
