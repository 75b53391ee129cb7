"""Referential integrity: every row's key is in the target."""

from griffin_airflow.engine import sql
from griffin_airflow.engine.measures.matching import Comparison, aligned, with_found
from griffin_airflow.engine.plans import (
    Marks,
    Plan,
    count_marked,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs.measures.comparison import Match, ReferentialIntegrity


def plan(measure: ReferentialIntegrity, table: Table, cohort: Cohort) -> Plan:
    target, found = cohort[measure.target], cohort.workspace.unique_name()
    table = aligned(table, target, cohort)
    key = [Comparison.of(Match(**dict(pair)), table, target) for pair in measure.key]
    excused = sql.any_of(part.source.is_null for part in key if measure.allow_null)
    rule = f"{', '.join(pair.source for pair in measure.key)} not in {measure.target}"

    def marker(rows: str) -> Marks:
        looked_up = with_found(rows, target, key, False, found)
        return Marks(looked_up, {rule: f"NOT ({found} OR {excused})"})

    return count_marked(table, marker, "matched", "orphaned")
