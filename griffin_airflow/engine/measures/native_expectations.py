"""Runs expectations through Great Expectations itself."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from pydantic import JsonValue
from pyspark.sql import DataFrame

from griffin_airflow.engine.plans import json_value
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures.expectations import Expectation


@dataclass(frozen=True)
class Outcome:
    success: bool
    unexpected: int | None = None
    observed: JsonValue = None
    """Only ever a number: other observed values may be the rows' own."""

    def describe(self) -> str:
        if self.unexpected is not None:
            return f"has {self.unexpected:,} unexpected rows"
        return "is not met" if self.observed is None else f"is not met by {self.observed}"


def run_natively(frame: DataFrame, expectations: Mapping[str, Expectation]) -> dict[str, Outcome]:
    kinds = ", ".join(sorted({expectation.type for expectation in expectations.values()}))
    if ".connect." in type(frame).__module__:
        raise MeasureError(f"Great Expectations must itself run {kinds}, so not on Spark Connect")
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    try:
        import great_expectations as gx
    except ImportError:
        raise MeasureError(f"{kinds} needs great-expectations where Spark's driver runs") from None
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_spark("spark", persist=False).add_dataframe_asset("window")
    batch = asset.add_batch_definition_whole_dataframe("rows").get_batch({"dataframe": frame})
    return {
        name: _outcome(name, batch.validate(_built(expectation), result_format="BASIC"))
        for name, expectation in expectations.items()
    }


def _built(expectation: Expectation) -> Any:
    from great_expectations.exceptions.exceptions import GreatExpectationsError
    from great_expectations.expectations.registry import get_expectation_impl

    try:
        return get_expectation_impl(expectation.type)(**expectation.arguments)
    except (GreatExpectationsError, ValueError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise MeasureError(f"Great Expectations refuses {expectation.type}: {cause}") from None


def _outcome(name: str, result: Any) -> Outcome:
    raised = result.exception_info or {}
    failures = [raised] if "raised_exception" in raised else list(raised.values())
    if any(failure["raised_exception"] for failure in failures):
        # Its message may quote a row.
        raise MeasureError(f"Great Expectations could not run {name} on this data")
    observed = result.result.get("observed_value")
    number = json_value(float(observed)) if isinstance(observed, Real) else None
    return Outcome(bool(result.success), result.result.get("unexpected_count"), number)
