"""Compares a source's columns with the ones expected."""

from collections.abc import Iterator, Sequence

from griffin_airflow.jobs.measures.base import BaseMeasure
from griffin_airflow.jobs.measures.tables import SchemaChange
from griffin_airflow.metrics.results import Figures, Result

REACH = 500
"""How many windows back the previous columns are looked for."""
_SHOWN = 10


def compare(expected: dict[str, str], actual: dict[str, str], *, allow_added: bool) -> Figures:
    """Both map column names to types. Order is no change, and as in Spark neither is case."""
    expected_types, actual_types = _by_lower_case(expected), _by_lower_case(actual)
    changes = {
        "added": [
            f"{name} ({kind})"
            for name, kind in actual.items()
            if name.lower() not in expected_types
        ],
        "removed": [name for name in expected if name.lower() not in actual_types],
        "retyped": [
            f"{name} ({kind} to {now})"
            for name, kind in expected.items()
            if _plain(now := actual.get(name) or actual_types.get(name.lower(), kind))
            != _plain(kind)
        ],
    }
    return Figures(
        metrics={change: len(columns) for change, columns in changes.items()},
        findings=tuple(
            _describe(change, columns)
            for change, columns in changes.items()
            if columns and not (allow_added and change == "added")
        ),
    )


def follows_history(measure: BaseMeasure) -> bool:
    return isinstance(measure, SchemaChange) and measure.columns is None


def against_previous(
    measure: SchemaChange, history: Sequence[Result], first: int
) -> Iterator[Result]:
    """The results from `first` on, each compared with the last window that was measured."""
    previous, previous_row = None, 0
    for row, result in enumerate(history):
        columns = None if result.problem else result.columns.get(measure.source)
        if columns is not None and row >= first:
            expected = columns if previous is None or row - previous_row > REACH else previous
            found = compare(expected, columns, allow_added=measure.allow_added)
            changes = {
                "metrics": result.figures.metrics | found.metrics,
                "findings": found.findings,
            }
            result = result.model_copy(
                update={"figures": result.figures.model_copy(update=changes)}
            )
        if columns is not None:
            previous, previous_row = columns, row
        if row >= first:
            yield result


def _by_lower_case(columns: dict[str, str]) -> dict[str, str]:
    return {name.lower(): kind for name, kind in columns.items()}


def _plain(kind: str) -> str:
    return kind.lower().replace(" ", "")


def _describe(change: str, columns: list[str]) -> str:
    more = f" and {len(columns) - _SHOWN:,} more" if len(columns) > _SHOWN else ""
    return f"column{'s' if len(columns) > 1 else ''} {change}: {', '.join(columns[:_SHOWN])}{more}"
