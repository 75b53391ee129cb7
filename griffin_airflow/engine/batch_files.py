"""The files in which measurements travel from Spark to the worker. Imports no pyspark."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from griffin_airflow.errors import MeasureError
from griffin_airflow.metrics.results import Measurement

SUFFIX = ".json"


class _Batch(BaseModel):
    version: Literal[1] = 1
    measurements: list[Measurement]


def write_batches(
    batches: Iterable[Sequence[Measurement]],
    folder: str,
    write: Callable[[str, bytes], object],
    rename: Callable[[str, str], object],
) -> None:
    """Each file appears whole, since the worker may read it at any moment."""
    for number, batch in enumerate(batches):
        draft = f"{folder}/{number:06}.draft"
        write(draft, _Batch(measurements=list(batch)).model_dump_json().encode())
        rename(draft, f"{folder}/{number:06}{SUFFIX}")


def decode(content: bytes, name: str) -> list[Measurement]:
    try:
        return _Batch.model_validate_json(content).measurements
    except ValidationError:
        raise MeasureError(f"{name} is damaged, or another version wrote it") from None
