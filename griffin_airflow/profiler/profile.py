"""The profile of a whole table: its columns, duplicates, alerts, correlations and sample rows."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from griffin_airflow.errors import InputError
from griffin_airflow.profiler.columns import Column, as_floats, describe_column
from griffin_airflow.profiler.settings import Settings

MATRIX_COLUMNS = 50
METHODS: tuple[Literal["pearson", "spearman", "kendall"], ...] = ("pearson", "spearman", "kendall")


@dataclass(frozen=True)
class Alert:
    code: str
    column: str | None
    message: str


@dataclass(frozen=True)
class Profile:
    rows: int
    duplicates: int
    columns: list[Column]
    alerts: list[Alert]
    correlations: dict[str, pd.DataFrame]
    missing_correlation: pd.DataFrame | None
    head: pd.DataFrame
    tail: pd.DataFrame

    @property
    def missing(self) -> int:
        return sum(column.missing for column in self.columns)

    @property
    def cells(self) -> int:
        return self.rows * len(self.columns)


def build_profile(table: pd.DataFrame, settings: Settings, *, row_values: bool) -> Profile:
    if table.empty:
        raise InputError(f"nothing to profile: there are no {'columns' if len(table) else 'rows'}")
    if settings.sort:
        table = table.sort_index(axis="columns", ascending=settings.sort == "ascending")
    series = [table[name] for name in table.columns]
    with ThreadPoolExecutor(settings.pool_size or os.cpu_count()) as pool:
        described = list(pool.map(lambda cells: describe_column(cells, row_values), series))
    columns = [column for column, _ in described]
    duplicates = int(pd.DataFrame(np.array([codes for _, codes in described]).T).duplicated().sum())
    correlations = _correlations(table, columns, settings)

    alerts = [alert for column in columns for alert in _column_alerts(column)]
    alerts += _correlation_alerts(correlations)
    if duplicates:
        message = f"{duplicates:,} of {len(table):,} rows repeat an earlier row"
        alerts.insert(0, Alert("DUPLICATES", None, message))
    patchy = [c.name for c in columns if 0 < c.missing < c.count][:MATRIX_COLUMNS]
    wants_heatmap = settings.missing_diagrams.heatmap and len(patchy) > 1
    return Profile(
        rows=len(table),
        duplicates=duplicates,
        columns=columns,
        alerts=alerts,
        correlations=correlations,
        missing_correlation=table[patchy].isna().corr() if wants_heatmap else None,
        head=table.head(settings.samples.head if row_values else 0),
        tail=table.tail(settings.samples.tail if row_values else 0),
    )


def _correlations(
    table: pd.DataFrame, columns: list[Column], settings: Settings
) -> dict[str, pd.DataFrame]:
    methods = [name for name in METHODS if getattr(settings.correlations, name).calculate]
    names = [c.name for c in columns if c.is_numeric and c.distinct > 1][:MATRIX_COLUMNS]
    if not methods or len(names) < 2:
        return {}
    numbers = pd.DataFrame({name: as_floats(table[name]) for name in names})
    return {method: numbers.corr(method) for method in methods}


def _correlation_alerts(correlations: dict[str, pd.DataFrame]) -> list[Alert]:
    alerts: dict[tuple[str, str], Alert] = {}
    for method, matrix in correlations.items():
        for one, other in combinations(matrix.columns, 2):
            value: Any = matrix.at[one, other]
            if abs(value) >= 0.9:
                message = f"moves with {other} ({method.title()} {value:.2f})"
                alerts.setdefault((one, other), Alert("HIGH_CORRELATION", one, message))
    return list(alerts.values())


def _column_alerts(column: Column) -> Iterator[Alert]:
    """No message quotes a value, so alerts are safe in a profile without row values."""
    present = column.count - column.missing
    for code, count, tolerated, what in [
        ("MISSING", column.missing, 0.01, "missing"),
        ("ZEROS", column.statistics.get("zeros"), 0.1, "zero"),
        ("INFINITE", column.statistics.get("infinite"), 0, "infinite"),
        ("EMPTY_STRINGS", column.statistics.get("empty"), 0, "empty text"),
    ]:
        if count and count / column.count > tolerated:
            yield Alert(code, column.name, f"is {what} in {count / column.count:.1%} of the rows")
    if present > 1 and column.distinct == 1:
        yield Alert("CONSTANT", column.name, "has only one value")
    if present > 1 and column.distinct == present and column.type not in ("NUMBER", "BOOLEAN"):
        yield Alert("UNIQUE", column.name, "never repeats a value")
    if abs(skewness := column.statistics.get("skewness") or 0) > 20:
        yield Alert("SKEWED", column.name, f"is highly skewed ({skewness:.1f})")
    if column.type == "MIXED":
        yield Alert("MIXED_TYPES", column.name, "holds arrays, or values of several types")
