"""Attribute quality: how much a schema specifies, and how well a sample complies with it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pandas as pd

from griffin_airflow.profiler.expectations import build_expectations, unexpected_rows
from griffin_airflow.profiler.records import Sample, to_table
from griffin_airflow.profiler.schemas import Attribute, SchemaError, read_schema
from griffin_airflow.profiler.settings import DEFAULTS, Settings


@dataclass(frozen=True)
class Score:
    """Figures from 0 to 1."""

    integrity: float
    specification: float

    @property
    def quality(self) -> float:
        return (self.integrity + self.specification) / 2


@dataclass(frozen=True)
class AttributeQuality(Score):
    name: str


@dataclass(frozen=True)
class Quality(Score):
    """The unweighted means over the attributes."""

    attributes: tuple[AttributeQuality, ...] = ()


UNSPECIFIED = Quality(integrity=1.0, specification=0.0)


def inspect_quality(sample: Sample, schema: str, settings: Settings = DEFAULTS) -> Quality:
    """Score a sample against the text of a JSON Schema or an Avro schema.

    With no schema or no rows the result is `UNSPECIFIED`, whose integrity of 1 says nothing:
    a caller that gates on it must check for an empty sample first.
    """
    if not schema.strip():
        return UNSPECIFIED
    declared = read_schema(schema, settings.limits)
    expectations = {path: build_expectations(attribute) for path, attribute in declared.items()}
    if len(sample) == 0:
        return UNSPECIFIED
    whole = {path for path, attribute in declared.items() if attribute.may_be("object")}
    table = to_table(sample, settings.limits, whole=whole)

    scores = [AttributeQuality(1.0, 0.0, name) for name in table.columns if name not in declared]
    for path, attribute in declared.items():
        if path in table:
            integrity = _integrity(table[path], attribute, expectations[path])
            scores.append(AttributeQuality(integrity, attribute.specification, path))
        elif attribute.required:
            scores.append(AttributeQuality(0.0, 1.0, path))
    if not scores:
        return UNSPECIFIED
    return Quality(
        integrity=fmean(score.integrity for score in scores),
        specification=fmean(score.specification for score in scores),
        attributes=tuple(sorted(scores, key=lambda score: score.name)),
    )


def _integrity(cells: "pd.Series[Any]", attribute: Attribute, expectations: list[Any]) -> float:
    """The share of samples that pass every check, so each one counts once."""
    with _stop_runaway(attribute.path, len(cells)):
        compliant = [
            not attribute.required
            if missing
            else any(branch.accepts(value) for branch in attribute.branches)
            for value, missing in zip(cells.tolist(), cells.isna().tolist(), strict=True)
        ]
    # Values of the wrong type have failed already, and would break a whole expectation.
    candidates = cells[compliant]
    unexpected: set[int] = set()
    for expectation in expectations if len(candidates) else []:
        with _stop_runaway(attribute.path, len(cells)):
            unexpected.update(unexpected_rows(expectation, candidates, attribute.path))
    return (len(candidates) - len(unexpected)) / len(cells)


class _OutOfTime(BaseException):
    """Not an Exception, which Great Expectations would catch and carry on."""


@contextmanager
def _stop_runaway(path: str, values: int) -> Iterator[None]:
    """Only a signal interrupts `re`. A timer of CPU time is fair on a busy machine."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 + values / 10_000)
    try:
        yield
    except _OutOfTime:
        raise SchemaError("a check ran too long; does a pattern backtrack?", path) from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
