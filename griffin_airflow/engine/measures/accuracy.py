"""Accuracy: a source row is accurate if some target row meets every comparison."""

from collections.abc import Sequence

from griffin_airflow.engine.measures import keyed_accuracy
from griffin_airflow.engine.measures.matching import Comparison, aligned, with_found
from griffin_airflow.engine.plans import Marks, Plan, count_marked
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs.measures.comparison import Accuracy, Match


def plan(measure: Accuracy, table: Table, cohort: Cohort) -> Plan:
    target, found = cohort[measure.target], cohort.workspace.unique_name()
    table = aligned(table, target, cohort)
    if measure.key and table.by_window:
        target = cohort.by_window(target)  # Its extra rows are counted for each window.
    key = [Comparison.of(Match(**dict(pair)), table, target) for pair in measure.key]
    compared = [Comparison.of(match, table, target) for match in _matches(measure, table)]

    def marker(rows: str) -> Marks:
        looked_up = with_found(rows, target, [*key, *compared], measure.nulls_match, found)
        return Marks(looked_up, {f"no match in {measure.target}": f"NOT {found}"})

    if not key:
        return count_marked(table, marker, "accurate", "inaccurate")
    return keyed_accuracy.Keyed(table, target, key, compared, measure.nulls_match, found).plan(
        marker
    )


def _matches(measure: Accuracy, source: Table) -> Sequence[Match]:
    """With only a key, every other source column: one that the target lacks is an error."""
    in_key = {source.column(pair.source).sql for pair in measure.key}
    others = (column.name for column in source.columns() if column.sql not in in_key)
    return measure.match or [Match(source=name, target=name) for name in others]
