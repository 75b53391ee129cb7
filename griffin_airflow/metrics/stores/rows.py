"""A result as every store keeps it: its JSON whole, beside the fields that queries need."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

from pydantic import ValidationError

from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.windows import EPOCH, INSTANT
from griffin_airflow.metrics.results import Result
from griffin_airflow.metrics.stores.points import plotted

FORMAT_VERSION = 1
ORDER = ("start_us", "end_us", "measure")
KEY = ("job", *ORDER)
Row = dict[str, Any]
T = TypeVar("T")


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // INSTANT


def row_of(result: Result) -> Row:
    return {
        "job": result.job,
        "measure": result.measure,
        "start_us": microseconds(result.window.start),
        "end_us": microseconds(result.window.end),
        "measured_us": microseconds(result.measured_at),
        "type": result.type,
        "organization": result.organization,
        "dag_id": result.run.dag_id if result.run else None,
        "status": result.status.value,
        "score": result.figures.score,
        "total": result.figures.total,
        "bad": result.figures.bad,
        **plotted(result),
        "provisional": result.provisional,
        "measuring": result.measuring,
        "revision": result.revision,
        "document": result.model_dump_json(exclude={"measuring"}),
    }


def rows_of(results: Iterable[Result]) -> list[Row]:
    """The last row for each key, in key order, so that rival writers cannot deadlock."""
    by_key = {tuple(row[name] for name in KEY): row for row in map(row_of, results)}
    return [by_key[key] for key in sorted(by_key)]


def result_of(document: str, measuring: bool) -> Result:
    try:
        result = Result.model_validate_json(document)
    except ValidationError as error:
        raise StoreError(f"a stored result is damaged: {error.errors()[0]['msg']}") from None
    return result.model_copy(update={"measuring": True}) if measuring else result


def in_order(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.window, result.measure))


def check_format(version: int, store: str) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{store} is in format {version}, and this griffin-airflow knows only formats up to "
            f"{FORMAT_VERSION}; upgrade griffin-airflow"
        )


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (items[first : first + size] for first in range(0, len(items), size))
