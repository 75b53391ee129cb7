"""Compares a source's columns with the ones expected."""

from griffin_airflow.metrics.results import Figures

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


def _by_lower_case(columns: dict[str, str]) -> dict[str, str]:
    return {name.lower(): kind for name, kind in columns.items()}


def _plain(kind: str) -> str:
    return kind.lower().replace(" ", "")


def _describe(change: str, columns: list[str]) -> str:
    more = f" and {len(columns) - _SHOWN:,} more" if len(columns) > _SHOWN else ""
    return f"column{'s' if len(columns) > 1 else ''} {change}: {', '.join(columns[:_SHOWN])}{more}"
