"""The profile as the JSON document, version 3, that current Agoora agents upload."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from pydantic.alias_generators import to_camel

from griffin_airflow.profiler.columns import Column, as_text
from griffin_airflow.profiler.profile import Profile

SAMPLE_ROWS = 5
PERCENTILES = ("p05", "p25", "p75", "p95")


def profile_document(profile: Profile, record_sizes: Sequence[int] = ()) -> dict[str, Any]:
    document = {
        "version": "3",
        "totalRecords": profile.rows,
        "duplicateCount": profile.duplicates,
        "totalMissingValues": profile.missing,
        "overallMissingPercent": 100 * profile.missing / profile.cells,
        "sampleRowsHead": _records(profile.head.head(SAMPLE_ROWS)),
        "sampleRowsTail": _records(profile.tail.tail(SAMPLE_ROWS)),
        "warnings": [_without_nulls(asdict(alert)) for alert in profile.alerts],
        "columns": [_column(column) for column in profile.columns],
    }
    if record_sizes:
        document["recordSizeStats"] = {
            "minBytes": min(record_sizes),
            "maxBytes": max(record_sizes),
            "avgBytes": sum(record_sizes) / len(record_sizes),
            "totalBytes": sum(record_sizes),
        }
    return document


def _column(column: Column) -> dict[str, Any]:
    statistics = _without_nulls(column.statistics)
    percentiles = {name: statistics.pop(name) for name in PERCENTILES if name in statistics}
    return _without_nulls(
        {
            "name": column.name,
            "type": column.type,
            "count": column.count,
            "missingCount": column.missing,
            "missingPercent": 100 * column.missing / column.count,
            "uniqueCount": column.distinct,
            "topValues": [{"value": value, "count": count} for value, count in column.top_values],
            **{to_camel(name): value for name, value in statistics.items()},
            "percentiles": percentiles or None,
            "histogram": asdict(column.histogram) if column.histogram else None,
        }
    )


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {str(name): _plain(cell) for name, cell in row.dropna().items()}
        for _, row in table.astype(object).iterrows()
    ]


def _plain(cell: Any) -> Any:
    is_json = isinstance(cell, int) or (isinstance(cell, float) and math.isfinite(cell))
    return cell if is_json else as_text(cell)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
