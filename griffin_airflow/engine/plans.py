"""What a measure hands to the planner: the aggregates it needs, and how to read their values."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import Any

from pydantic import JsonValue

from griffin_airflow.engine import sql
from griffin_airflow.engine.tables import Table
from griffin_airflow.metrics.results import Figures


@dataclass(frozen=True)
class Scan:
    """Aggregates with the same scan are computed in one query, whichever measure they serve."""

    rows: str
    keys: tuple[str, ...]
    lane: str = ""
    """Sets apart aggregates that would slow the others down."""


@dataclass(frozen=True)
class Aggregate:
    scan: Scan
    sql: str


def aggregate(table: Table, expression: str, *, rows: str = "", lane: str = "") -> Aggregate:
    """Over the table, or over other `rows` that carry its keys."""
    return Aggregate(Scan(rows or table.rows, table.keys, lane), expression)


@dataclass(frozen=True)
class Values:
    """The aggregates' values for one window, or for one group in it."""

    window: int
    lookup: Callable[[Aggregate], Any]

    def __getitem__(self, wanted: Aggregate) -> Any:
        return self.lookup(wanted)

    def count(self, wanted: Aggregate) -> int:
        return int(self.lookup(wanted) or 0)


@dataclass(frozen=True)
class Marks:
    """The one definition of a bad row, from which counts and records both come."""

    rows: str
    """The rows that were given, with any helper columns added."""
    broken: Mapping[str, str]
    """For each rule, a condition that is true where it is broken and never null."""

    @property
    def bad(self) -> str:
        return sql.any_of(self.broken.values())


Marker = Callable[[str], Marks]


@dataclass(frozen=True)
class Plan:
    aggregates: Collection[Aggregate]
    figures: Callable[[Values], Figures]
    marker: Marker | None = None


def count_marked(table: Table, marker: Marker, good_name: str, bad_name: str) -> Plan:
    """The plan of any measure whose metrics are its total, good and bad rows."""
    marks = marker(table.rows)
    total = aggregate(table, "count(*)", rows=marks.rows)
    bad = aggregate(table, f"count_if({marks.bad})", rows=marks.rows)
    causes = {
        rule: aggregate(table, f"count_if({sql.any_of([broken])})", rows=marks.rows)
        for rule, broken in marks.broken.items()
    }

    def figures(values: Values) -> Figures:
        rows, bad_rows = values.count(total), values.count(bad)
        return Figures(
            metrics={"total": rows, good_name: rows - bad_rows, bad_name: bad_rows},
            total=rows,
            bad=bad_rows,
            causes={rule: values.count(count) for rule, count in causes.items()},
        )

    return Plan([total, bad, *causes.values()], figures, marker)


def row_by_row(broken: Mapping[str, str]) -> Marker:
    return lambda rows: Marks(rows, broken)


def json_value(value: Any) -> JsonValue:
    """JSON has no NaN or infinity, so they become text."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float) and not isfinite(value):
        return {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
    return value  # type: ignore[no-any-return]
