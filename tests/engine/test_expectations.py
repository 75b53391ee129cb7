"""Translated expectations against Great Expectations itself, on the same rows."""

import json
import math
import random

import pytest

from griffin_airflow.engine.measures import expectations
from griffin_airflow.engine.measures.native_expectations import run_natively
from griffin_airflow.jobs.measures.expectations import Suite
from tests.lake import Lake, hourly

TRANSLATED = [
    ("column_values_to_not_be_null", {"column": "text"}),
    ("column_values_to_not_be_null", {"column": "real", "mostly": 0.7}),
    ("column_values_to_be_null", {"column": "whole", "mostly": 0.1}),
    ("column_values_to_be_between", {"column": "whole", "min_value": 1, "mostly": 0.75}),
    ("column_values_to_be_between", {"column": "real", "min_value": 0.1, "strict_min": True}),
    ("column_values_to_be_between", {"column": "real", "min_value": 0, "max_value": 2.5}),
    ("column_values_to_be_between", {"column": "none", "max_value": 1}),
    ("column_values_to_be_in_set", {"column": "text", "value_set": ["a", "日本"], "mostly": 0.3}),
    ("column_values_to_be_in_set", {"column": "real", "value_set": [0.1, 7]}),
    ("column_values_to_not_be_in_set", {"column": "whole", "value_set": [0, 99]}),
    ("column_values_to_match_regex", {"column": "text", "regex": r"b\d"}),
    ("column_values_to_not_match_regex", {"column": "text", "regex": "^a$", "mostly": 0.5}),
    ("column_value_lengths_to_be_between", {"column": "text", "min_value": 1, "max_value": 2}),
    ("column_value_lengths_to_equal", {"column": "text", "value": 2}),
    ("column_values_to_be_unique", {"column": "sparse", "mostly": 0.5}),
    ("column_values_to_be_unique", {"column": "text"}),
    ("column_min_to_be_between", {"column": "whole", "min_value": 0, "strict_min": True}),
    ("column_max_to_be_between", {"column": "whole", "max_value": 4}),
    ("column_max_to_be_between", {"column": "none", "max_value": 4}),
    ("column_mean_to_be_between", {"column": "whole", "min_value": 1, "max_value": 3}),
    ("column_mean_to_be_between", {"column": "real", "min_value": 0}),
    ("column_sum_to_be_between", {"column": "whole", "max_value": 10}),
    ("column_stdev_to_be_between", {"column": "whole", "min_value": 1.0}),
    ("table_row_count_to_be_between", {"min_value": 100, "max_value": 200}),
    ("table_row_count_to_equal", {"value": 7}),
    ("column_to_exist", {"column": "text"}),
    ("column_to_exist", {"column": "absent"}),
]


def suite_of(listed):
    return {"expectations": [{"type": f"expect_{kind}", "kwargs": given} for kind, given in listed]}


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    import pyarrow as pa

    lake, rng = Lake(spark, tmp_path_factory.mktemp("expectations")), random.Random(5)
    choices = {
        "text": [None, "", "a", "ab1c", "日本"],
        "whole": [None, 0, 1, 2, 4],
        "real": [None, 0.1, 2.5, 7.0, -1.0, math.nan],
        "sparse": [None, *range(400)],
    }
    for n in (0, 1):
        columns = {name: rng.choices(values, k=200 - n) for name, values in choices.items()}
        lake.partition("src", n, columns | {"none": pa.nulls(200 - n, pa.int64())})
    return lake


def test_translations_give_great_expectations_own_answers(lake, monkeypatch):
    suite = suite_of(TRANSLATED)
    lake.text("suite.json", json.dumps(suite))
    frame = lake.spark.read.parquet(str(lake.folder / "src/dt=20260101/hour=00"))
    theirs = run_natively(frame, Suite(**suite).by_name)
    monkeypatch.delattr(expectations, "run_natively")
    measure = {"type": "expectations", "suite": "suite.json"}
    metrics = lake.backfill({"src": hourly("src")}, measure, hours=[0, 1])[0][
        "expectations"
    ].figures.metrics
    ours = {n: (metrics[f"{n}.success"], metrics.get(f"{n}.unexpected_count")) for n in theirs}
    assert ours == {name: (found.success, found.unexpected) for name, found in theirs.items()}
    assert {success for success, _ in ours.values()} == {True, False}


def test_other_expectations_run_in_great_expectations_for_each_window(lake):
    given = {"column": "whole", "value_set": [0, 1, 2, 4]}
    old_style = {"expectation_type": "expect_column_distinct_values_to_equal_set", "kwargs": given}
    condition = {"row_condition": 'col("whole") > 1', "condition_parser": "great_expectations"}
    suite = suite_of([("column_values_to_be_null", {"column": "whole", **condition})])
    suite["expectations"].append(old_style)
    results = lake.backfill(
        {"src": hourly("src")}, {"type": "expectations", "suite": suite}, hours=[0, 1]
    )
    for n, found in enumerate(results):
        rows = lake.spark.read.parquet(str(lake.folder / f"src/dt=20260101/hour=0{n}"))
        result = found["expectations"]
        assert (
            result.figures.causes["expect_column_values_to_be_null(whole)"]
            == rows.where("whole > 1").count()
        ), result.message
        assert (result.status, result.figures.metrics["successful"]) == ("unhealthy", 1)


def test_an_unknown_expectation_is_refused_by_name(lake):
    measure = {"type": "expectations", "suite": suite_of([("the_unexpected", {})])}
    result = lake.one(hourly("src"), measure)
    assert result.status == "error" and "expect_the_unexpected" in result.message
