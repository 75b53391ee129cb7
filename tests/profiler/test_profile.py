import json
import statistics

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from griffin_airflow.profiler import Settings, inspect_quality, profile_html
from griffin_airflow.profiler.page import render_page
from griffin_airflow.profiler.payload import profile_document
from griffin_airflow.profiler.profile import build_profile
from griffin_airflow.profiler.records import to_table
from griffin_airflow.profiler.settings import DEFAULTS
from tests.dashboard.browser import chromium

EVERYTHING = Settings.model_validate(
    {
        "pool_size": 2,
        "sort": "descending",
        "missing_diagrams": {"bar": True, "heatmap": True},
        "correlations": {name: {"calculate": True} for name in ("pearson", "spearman", "kendall")},
        "html": {"navbar_show": True, "style": {"full_width": False}},
    }
)


def profile_of(records, chosen=DEFAULTS):
    return build_profile(to_table(records, chosen.limits), chosen, row_values=True)


def column_of(values):
    return profile_of([{"x": value} for value in values]).columns[0]


def test_flattening():
    records = [{"a": {"x": 1, "e": {}}, "a/x": 2, "l": [{"k": 1}]}, {"a": None, "s": ""}, 5]
    assert to_table(records, DEFAULTS.limits).to_dict("list") == {
        "a/x": [1, None, None],
        "l": [[{"k": 1}], None, None],
        "a": [None, None, None],
        "s": [None, "", None],
    }


@pytest.mark.parametrize(
    ("values", "kind", "distinct"),
    [
        ([1, None, 2**63 + 1, 2**63 + 2], "INTEGER", 3),
        ([1, 1.0, float("nan")], "NUMBER", 1),
        ([True, None], "BOOLEAN", 1),
        ([1, "1", True, [1]], "MIXED", 4),
        ([None], "NULL", 0),
        (["a", "a"], "CATEGORICAL", 1),
        (["2024-01-01", "soon"], "STRING", 2),
        (["2024-01-01T10:00:00Z"], "TIMESTAMP", 1),
        (["a@example.org"], "EMAIL", 1),
    ],
)
def test_column_types(values, kind, distinct):
    column = column_of(values)
    assert (column.type, column.distinct) == (kind, distinct)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(-1000, 1000) | st.floats(-1e6, 1e6), min_size=2))
def test_statistics_agree_with_the_standard_library(values):
    column = column_of([*values, None])
    quartiles = statistics.quantiles(values, method="inclusive")
    expected = dict(zip(["p25", "median", "p75"], quartiles, strict=True))
    expected |= {"mean": statistics.fmean(values), "stddev": statistics.stdev(values)}
    expected |= {"min": min(values), "max": max(values), "zeros": values.count(0)}
    assert {name: column.statistics[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (column.missing, column.distinct) == (1, len(set(values)))
    assert sum(column.histogram.counts) == len(values)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


def assert_reports(records):
    profile = profile_of(records, EVERYTHING)
    assert render_page(profile, None, EVERYTHING).endswith("</html>")
    document = json.loads(json.dumps(profile_document(profile), allow_nan=False))
    assert document["totalRecords"] == len(records)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.fixed_dictionaries({"a": SCALARS, "b": st.floats(), "c": VALUES}), min_size=1))
def test_any_records_give_a_page_and_valid_json(records):
    assert_reports(records)


@pytest.mark.parametrize(
    "values",
    [
        [10**400, 1],
        [10**400, 1.5],
        [-1.7e308, 1.7e308],
        ["9999-99-99"],
        ["0001-01-01", "9999-12-31"],
    ],
)
def test_extreme_values(values):
    assert_reports([{"x": value, "n": n} for n, value in enumerate(values)])


def test_alerts_duplicates_and_correlations():
    records = [{"x": x, "cube": x**3, "same": "s", "gap": None} for x in (1, 2, 3, 4, 4)]
    profile = profile_of(records, EVERYTHING)
    assert {(alert.code, alert.column) for alert in profile.alerts} == {
        ("DUPLICATES", None),
        ("CONSTANT", "same"),
        ("MISSING", "gap"),
        ("HIGH_CORRELATION", "x"),
    }
    assert profile.duplicates == 1
    found = {method: matrix.at["x", "cube"] for method, matrix in profile.correlations.items()}
    pearson = statistics.correlation([1, 2, 3, 4, 4], [1, 8, 27, 64, 64])
    assert found == pytest.approx({"pearson": pearson, "spearman": 1, "kendall": 1})
    assert not profile_of(records).correlations


def test_row_values_appear_only_when_asked_for():
    frame = pd.DataFrame(
        {
            "name": ["secret", "secret"],
            "kind": pd.Categorical(["secret", None]),
            "list": [["secret"], 1],
            "born": ["1987-06-05", None],
            "seen": pd.to_datetime(["1987-06-05", None], utc=True),
        }
    )
    for value in ("secret", "1987", "Sample rows"):
        assert value not in profile_html(frame, settings=EVERYTHING)
        assert value in profile_html(frame, row_values=True)


@pytest.mark.slow
def test_in_chromium_values_stay_text_and_nothing_is_fetched():
    markup = '"><img src=x onerror="document.title=1"></title></svg>'
    records = [{markup: n or None, "text": markup if n else None, "n": n} for n in range(4)]
    quality = inspect_quality(records, '{"properties": {}}')
    html = profile_html(records, row_values=True, quality=quality, settings=EVERYTHING)
    with chromium() as browser:
        page = browser.new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(html)
        assert not requests and page.locator("img, script").count() == 0
        assert markup in page.locator("#sample td").all_inner_texts()
        assert page.locator("nav a").count() == page.locator("section").count() == 7
        assert page.locator("svg").count() == 2 and page.locator(".matrix").count() == 4
