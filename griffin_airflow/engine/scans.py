"""Computes the aggregates of many measures in as few queries as will do."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from griffin_airflow.engine.plans import Aggregate, Scan, json_value
from griffin_airflow.engine.tables import WINDOW
from griffin_airflow.engine.workspace import Workspace, attempt_each, unwrap
from griffin_airflow.errors import GriffinError

Group = tuple[JsonValue, ...]
Rows = dict[int | None, dict[Group, tuple[Any, ...]]]
"""By window, which is None for rows that belong to every window, and then by group."""


@dataclass(frozen=True)
class _Query:
    scan: Scan
    expressions: tuple[str, ...]
    max_groups: int

    @property
    def text(self) -> str:
        keys = ", ".join(self.scan.keys)
        values = (f"{expression} AS __v{n}" for n, expression in enumerate(self.expressions))
        query = f"SELECT {', '.join([*self.scan.keys, *values])} FROM {self.scan.rows}"
        query += f" GROUP BY {keys}" if keys else ""
        if set(self.scan.keys) <= {WINDOW}:
            return query
        # One group past the cap shows that it is passed, and keeps the driver's memory bounded.
        if WINDOW not in self.scan.keys:
            return f"{query} ORDER BY {keys} LIMIT {self.max_groups + 1}"
        nth = f"row_number() OVER (PARTITION BY {WINDOW} ORDER BY {keys})"
        numbered = f"SELECT *, {nth} AS __nth FROM ({query})"
        return f"SELECT * FROM ({numbered}) WHERE __nth <= {self.max_groups + 1}"

    def run(self, workspace: Workspace) -> Rows:
        by_window, keys = WINDOW in self.scan.keys, len(self.scan.keys)
        rows: Rows = defaultdict(dict)
        for row in workspace.spark.sql(self.text).collect():
            group = tuple(map(json_value, row[by_window:keys]))
            rows[row[0] if by_window else None][group] = row[keys:]
        return rows


@dataclass(frozen=True)
class Computed:
    """Where each of one measure's aggregates is among the rows that came back."""

    places: Mapping[Aggregate, tuple[Rows, int]]

    def groups(self, wanted: Aggregate, window: int) -> Mapping[Group, tuple[Any, ...]]:
        rows, _ = self.places[wanted]
        return rows.get(window) or rows.get(None) or {}

    def value(self, wanted: Aggregate, window: int, group: Group = ()) -> Any:
        row = self.groups(wanted, window).get(group)
        return None if row is None else row[self.places[wanted][1]]


def compute(
    workspace: Workspace, needs: Mapping[str, Collection[Aggregate]], max_groups: int
) -> dict[str, Computed | GriffinError]:
    """If a shared scan fails, each measure runs its own part again, so only the culprit fails."""
    by_measure = {name: _queries(needed, max_groups) for name, needed in needs.items()}
    shared = _queries([wanted for needed in needs.values() for wanted in needed], max_groups)
    outcomes = attempt_each(lambda query: query.run(workspace), shared.values())
    chosen = {
        name: [
            own if isinstance(outcomes[shared[scan]], GriffinError) else shared[scan]
            for scan, own in queries.items()
        ]
        for name, queries in by_measure.items()
    }
    again = [query for queries in chosen.values() for query in queries if query not in outcomes]
    outcomes |= attempt_each(lambda query: query.run(workspace), again)

    def gather(name: str) -> Computed:
        found = [(query, unwrap(outcomes[query])) for query in chosen[name]]
        return Computed(
            {
                Aggregate(query.scan, expression): (rows, position)
                for query, rows in found
                for position, expression in enumerate(query.expressions)
            }
        )

    return attempt_each(gather, needs)


def _queries(aggregates: Collection[Aggregate], max_groups: int) -> dict[Scan, _Query]:
    expressions: dict[Scan, dict[str, None]] = defaultdict(dict)
    for wanted in aggregates:
        expressions[wanted.scan][wanted.sql] = None
    return {scan: _Query(scan, tuple(listed), max_groups) for scan, listed in expressions.items()}
