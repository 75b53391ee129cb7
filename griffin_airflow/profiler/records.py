"""JSON records: parsing them, and flattening them into a table."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from griffin_airflow.errors import InputError
from griffin_airflow.profiler.settings import Limits

Sample = pd.DataFrame | Sequence[Any]


class EncodingError(InputError):
    """A record is not the JSON that was expected."""


class LimitError(InputError):
    """The input is past one of the limits."""

    def __init__(self, limits: Limits, name: str) -> None:
        super().__init__(f"the input is past the limit limits.{name} = {getattr(limits, name)}")


def parse_record(text: str, label: str, limits: Limits) -> Any:
    try:
        record = from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise LimitError(limits, "depth") from None
        raise EncodingError(f"{label} is not JSON ({error}); it starts {text[:10]!r}") from None
    # Counting brackets spares nearly every record the walk.
    if text.count("{") + text.count("[") > limits.depth and _depth(record) > limits.depth:
        raise LimitError(limits, "depth")
    return record


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def to_table(
    sample: Sample, limits: Limits, *, whole: Collection[str] = (), expand_arrays: bool = False
) -> pd.DataFrame:
    """One column for each slash path. Objects at the paths in `whole` stay in one cell."""
    flattener = _Flattener(limits, whole, expand_arrays)
    if not isinstance(sample, pd.DataFrame):
        return pd.DataFrame(flattener.columns(sample), index=range(len(sample)))

    frame = sample.reset_index(drop=True).rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    columns: dict[str, pd.Series[Any]] = {}
    for name in frame.columns:
        cells = frame[name]
        if cells.dtype.kind == "O" and not pd.api.types.is_string_dtype(cells):
            columns |= flattener.columns([{name: cell} for cell in cells.tolist()])
        else:
            columns[name] = cells
    if len(columns) > limits.columns:
        raise LimitError(limits, "columns")
    return pd.DataFrame(columns, index=frame.index)


class _Flattener:
    def __init__(self, limits: Limits, whole: Collection[str], expand_arrays: bool) -> None:
        self.limits = limits
        self.whole = whole
        self.containers = (dict, list, np.ndarray) if expand_arrays else (dict,)

    def columns(self, records: Sequence[Any]) -> "dict[str, pd.Series[Any]]":
        columns: dict[str, list[Any]] = {}
        for row, record in enumerate(records):
            if not isinstance(record, dict):
                continue
            for path, value in self._cells(record, "", 1):
                if path not in columns:
                    if len(columns) >= self.limits.columns:
                        raise LimitError(self.limits, "columns")
                    if (len(columns) + 1) * len(records) > self.limits.cells:
                        raise LimitError(self.limits, "cells")
                    columns[path] = [None] * len(records)
                columns[path][row] = value
        # Object columns keep each value's own type: 1, "1" and true stay apart.
        return {path: pd.Series(cells, dtype=object) for path, cells in columns.items()}

    def _cells(self, node: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
        if depth > self.limits.depth:
            raise LimitError(self.limits, "depth")
        nested = []
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            path = f"{prefix}{key}"
            if isinstance(value, self.containers) and path not in self.whole:
                nested.append((path, value))
            else:
                yield path, value
        # Last, so that a nested value beats a key with a slash in it.
        for path, value in nested:
            yield from self._cells(value, f"{path}/", depth + 1)
