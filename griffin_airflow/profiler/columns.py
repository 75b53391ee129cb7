"""The type and the statistics of one column."""

import json
import math
from dataclasses import dataclass, field
from datetime import date, time
from typing import Any

import numpy as np
import pandas as pd

TOP_VALUES = 10
HISTOGRAM_BINS = 20
SHOWN_CHARACTERS = 200
TEXT_FORMS = {
    "DATE": r"\d{4}-\d\d-\d\d",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?",
    "UUID": r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "EMAIL": r"[^@\s]+@[^@\s.]+\.[^@\s]+",
    "URL": r"https?://\S+",
}
INFERRED_TYPES = {
    "integer": "INTEGER",
    "boolean": "BOOLEAN",
    "string": "STRING",
    "date": "DATE",
    **dict.fromkeys(["floating", "mixed-integer-float", "decimal"], "NUMBER"),
    **dict.fromkeys(["datetime", "datetime64"], "TIMESTAMP"),
}


@dataclass(frozen=True)
class Histogram:
    bins: list[float]
    counts: list[int]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    count: int
    missing: int
    distinct: int
    statistics: dict[str, float | None] = field(default_factory=dict)
    histogram: Histogram | None = None
    # These two hold row values, so they stay empty in a profile without them.
    top_values: list[tuple[str, int]] = field(default_factory=list)
    extremes: tuple[str, str] | None = None

    @property
    def is_numeric(self) -> bool:
        return self.type in ("INTEGER", "NUMBER")


def describe_column(cells: "pd.Series[Any]", row_values: bool) -> tuple[Column, np.ndarray]:
    """The column's profile, and a code for each row that is equal where the values are."""
    missing = cells.isna().to_numpy()
    present = cells[~missing]
    if isinstance(present.dtype, pd.CategoricalDtype):
        present = present.astype(object)
    kind = (
        INFERRED_TYPES.get(pd.api.types.infer_dtype(present), "MIXED") if len(present) else "NULL"
    )
    if kind == "MIXED":
        # As JSON, arrays can be counted, and 1, "1" and true stay apart.
        present = present.map(_as_json)

    # All further work on text is done once for each distinct value.
    codes, distinct = pd.factorize(present)
    counts = np.bincount(codes)
    statistics: dict[str, float | None] = {}
    histogram = extremes = None
    if kind in ("INTEGER", "NUMBER"):
        statistics, histogram = _describe_numbers(present)
    elif kind == "STRING":
        texts = distinct.astype("string")
        lengths = texts.str.len().to_numpy(dtype=int)
        mean_length = float(np.average(lengths, weights=counts))
        statistics = {
            "min_length": int(lengths.min()),
            "mean_length": mean_length,
            "max_length": int(lengths.max()),
            "empty": int(counts[lengths == 0].sum()),
        }
        kind = _text_type(texts, len(present), mean_length)
    if row_values and kind in ("DATE", "TIMESTAMP"):
        extremes = _time_extremes(distinct)
    top = np.argsort(-counts, kind="stable")[:TOP_VALUES] if row_values else np.empty(0, dtype=int)

    row_codes = np.full(len(cells), -1)
    row_codes[~missing] = codes
    column = Column(
        name=str(cells.name),
        type=kind,
        count=len(cells),
        missing=int(missing.sum()),
        distinct=len(distinct),
        statistics=statistics,
        histogram=histogram,
        top_values=[(as_text(distinct[code]), int(counts[code])) for code in top],
        extremes=extremes,
    )
    return column, row_codes


def as_text(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    is_json = isinstance(value, bool | np.bool_ | list | dict | np.ndarray)
    text = _as_json(value) if is_json else str(value)
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"


def _as_json(value: Any) -> str:
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other),
    )


def as_floats(cells: "pd.Series[Any]") -> np.ndarray:
    try:
        return cells.to_numpy(dtype=float, na_value=np.nan)
    except OverflowError:
        # JSON's integers have no limit. Read as text, one too large becomes infinite.
        return np.array([math.nan if cell is None else float(str(cell)) for cell in cells])


def _describe_numbers(
    present: "pd.Series[Any]",
) -> tuple[dict[str, float | None], Histogram | None]:
    values = as_floats(present)
    finite = values[np.isfinite(values)]
    counts: dict[str, float | None] = {
        "zeros": int((values == 0).sum()),
        "negative": int((values < 0).sum()),
        "infinite": len(values) - len(finite),
    }
    if not len(finite):
        return counts, None
    series = pd.Series(finite)
    with np.errstate(all="ignore"):
        quantiles = np.quantile(finite, [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
        names = ["min", "p05", "p25", "median", "p75", "p95", "max"]
        figures: dict[str, Any] = dict(zip(names, quantiles, strict=True))
        figures |= {"mean": series.mean(), "stddev": series.std(), "sum": series.sum()}
        figures |= {"skewness": series.skew(), "kurtosis": series.kurt()}
        statistics = {k: float(v) if math.isfinite(v) else None for k, v in figures.items()}
        if not counts["infinite"] and pd.api.types.infer_dtype(present) == "integer":
            # Floats round long identifiers.
            statistics |= {"min": int(present.min()), "max": int(present.max())}
        return statistics | counts, _histogram(finite)


def _histogram(finite: np.ndarray) -> Histogram:
    low, high = float(finite.min()), float(finite.max())
    if high - low < 2 * HISTOGRAM_BINS and abs(high) < 2**40 and (finite % 1 == 0).all():
        # One bar for each whole number, where even bins would leave false gaps.
        edges = np.arange(low - 0.5, high + 1)
    else:
        # Weighting the ends cannot overflow, as their difference can.
        weights = np.linspace(0, 1, HISTOGRAM_BINS + 1)
        edges = np.unique(np.clip(low * (1 - weights) + high * weights, low, high))
    if len(edges) < 2:
        return Histogram([low, high], [len(finite)])
    return Histogram(edges.tolist(), np.histogram(finite, edges)[0].tolist())


def _text_type(texts: "pd.Index[Any]", rows: int, mean_length: float) -> str:
    for name, form in TEXT_FORMS.items():
        if all(part.str.fullmatch(form).all() for part in (texts[:1], texts)):
            return name
    if len(texts) <= min(50, rows / 2):
        return "CATEGORICAL"
    return "TEXT" if mean_length > 50 else "STRING"


def _time_extremes(distinct: "pd.Index[Any]") -> tuple[str, str] | None:
    # Text in several zones does not sort as the times do.
    times = pd.to_datetime(distinct, utc=True, format="ISO8601", errors="coerce")
    if times.isna().all():
        return None
    return as_text(distinct[int(times.argmin())]), as_text(distinct[int(times.argmax())])
