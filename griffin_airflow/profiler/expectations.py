"""Expectations embedded in a schema, run by Great Expectations."""

import os
import warnings
from functools import cache
from typing import Any

import pandas as pd

from griffin_airflow.profiler.schemas.attributes import Attribute, SchemaError, compile_pattern

_BOUNDS = {"min_value", "max_value", "strict_min", "strict_max"}
# Only checks that judge each value, and only their plain arguments: `row_condition`, for one,
# would have pandas evaluate a caller's text.
ALLOWED: dict[str, set[str]] = {
    "expect_column_values_to_be_between": _BOUNDS,
    "expect_column_values_to_be_in_set": {"value_set"},
    "expect_column_values_to_not_be_in_set": {"value_set"},
    "expect_column_values_to_be_null": set(),
    "expect_column_values_to_not_be_null": set(),
    "expect_column_values_to_be_unique": set(),
    "expect_column_values_to_be_increasing": {"strictly"},
    "expect_column_values_to_be_decreasing": {"strictly"},
    "expect_column_values_to_match_regex": {"regex"},
    "expect_column_values_to_not_match_regex": {"regex"},
    "expect_column_values_to_match_regex_list": {"regex_list", "match_on"},
    "expect_column_values_to_not_match_regex_list": {"regex_list"},
    "expect_column_values_to_match_strftime_format": {"strftime_format"},
    "expect_column_values_to_be_dateutil_parseable": set(),
    "expect_column_values_to_be_json_parseable": set(),
    "expect_column_value_lengths_to_be_between": _BOUNDS,
    "expect_column_value_lengths_to_equal": {"value"},
}
# The leaf is the column, and a tolerance does not change which values are unexpected.
_IGNORED = {"column", "mostly"}


@cache
def batch_definition() -> Any:
    """Loads Great Expectations, which takes seconds, so only schemas that need it pay."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    # It imports pyspark, whose warnings about pandas do not concern a profile.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import great_expectations as gx
        from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("profiler").add_dataframe_asset("sample")
    return asset.add_batch_definition_whole_dataframe("whole")


def build_expectations(attribute: Attribute) -> list[Any]:
    if not isinstance(attribute.expectations, list):
        raise SchemaError("expectations must be a list", attribute.path)
    return [_build(entry, attribute.path) for entry in attribute.expectations]


def _build(entry: Any, path: str) -> Any:
    if not isinstance(entry, dict) or not isinstance(entry.get("kwargs", {}), dict):
        raise SchemaError("an expectation is an object with expectation_type and kwargs", path)
    name = str(entry.get("expectation_type"))
    if name not in ALLOWED:
        raise SchemaError(f"{name} is not one of the supported per-value expectations", path)
    arguments = {k: v for k, v in entry.get("kwargs", {}).items() if k not in _IGNORED}
    if unknown := arguments.keys() - ALLOWED[name]:
        raise SchemaError(f"{name} does not take {', '.join(sorted(unknown))}", path)

    batch_definition()
    from great_expectations.expectations.registry import get_expectation_impl

    try:
        expectation = get_expectation_impl(name)(column="value", **arguments)  # type: ignore[call-arg]
    except Exception as error:
        raise SchemaError(f"{name}: {' '.join(str(error).split())}", path) from None
    if "regex" in arguments:
        compile_pattern(arguments["regex"], path)
    for pattern in arguments.get("regex_list", []):
        compile_pattern(pattern, path)
    return expectation


def unexpected_rows(expectation: Any, cells: "pd.Series[Any]", path: str) -> list[int]:
    batch = batch_definition().get_batch({"dataframe": cells.to_frame("value")})
    result = batch.validate(expectation, result_format="COMPLETE").result
    if "unexpected_count" not in result:
        # The library's own message may quote a value.
        raise SchemaError(f"{expectation.expectation_type} cannot run on these values", path)
    return list(result.get("unexpected_index_list") or [])
