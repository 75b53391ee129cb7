import json
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from griffin_airflow.errors import InputError
from griffin_airflow.profiler import inspect_quality


def scores(sample, schema):
    quality = inspect_quality(sample, json.dumps(schema))
    return {a.name: (a.integrity, a.specification) for a in quality.attributes}


def score(leaf, values):
    schema = {"properties": {"x": leaf}, "$defs": {"size": {"type": "integer", "minimum": 0}}}
    return scores([{"x": value} for value in values], schema)["x"]


def expect(name, **kwargs):
    return {"expectations": [{"expectation_type": f"expect_column_{name}", "kwargs": kwargs}]}


@pytest.mark.parametrize(
    ("leaf", "values", "expected"),
    [
        ({"type": "number"}, [True, 1], (0.5, 0.5)),
        ({"type": "double"}, [1.5, "1.5"], (0.5, 0.5)),
        ({"type": "array"}, [[], 1], (0.5, 0.5)),
        ({"type": "object"}, [{"a": 1}, 1], (0.5, 0.5)),
        ({"type": "null"}, [None, 1], (0.5, 1)),
        ({}, [1, "a", {"b": 2}], (1, 0)),
        ({"type": ["null", "string"], "pattern": "a"}, ["a", None, "b", 1], (0.5, 1)),
        ({"type": ["string", "boolean"]}, ["a", True, 1, []], (0.5, 0.5)),
        ({"$ref": "#/$defs/size"}, [1, -1], (0.5, 0.75)),
        ({"$ref": "other.json"}, [1], (1, 0)),
        ({"$ref": "#"}, [{"x": 1}], (1, 0)),
        ({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/size"}]}, [None, -1], (0.5, 0.75)),
        ({"allOf": [{"$ref": "#/$defs/size"}, {"minimum": 2, "maximum": 3}]}, [1, 2], (0.5, 1)),
        (
            {"type": "number", "minimum": 0, **expect("values_to_be_between", max_value=5)},
            [1, -1, 9, "a"],
            (0.25, 0.75),
        ),
        (expect("values_to_be_in_set", value_set=[0]), [0, 1] * 500, (0.5, 0)),
    ],
)
def test_json_schema_leaf(leaf, values, expected):
    assert score(leaf, values) == expected


@pytest.mark.parametrize(
    ("name", "kwargs", "values"),
    [
        ("values_to_not_be_in_set", {"value_set": ["b"]}, ["a", "b"]),
        ("values_to_be_null", {}, [None, 1]),
        ("values_to_not_be_null", {}, [None, 1]),
        ("values_to_be_unique", {}, [1, 1, 2, 3]),
        ("values_to_be_increasing", {"strictly": True}, [2, 2]),
        ("values_to_be_decreasing", {}, [1, 2]),
        ("values_to_match_regex", {"regex": "^a", "mostly": 0.1}, ["ab", "ba"]),
        ("values_to_not_match_regex", {"regex": "^a"}, ["ab", "ba"]),
        ("values_to_match_regex_list", {"regex_list": ["a", "b"], "match_on": "all"}, ["ab", "a"]),
        ("values_to_not_match_regex_list", {"regex_list": ["a", "b"]}, ["c", "a"]),
        ("values_to_match_strftime_format", {"strftime_format": "%Y"}, ["2024", "x"]),
        ("values_to_be_dateutil_parseable", {}, ["2024-01-02", "x"]),
        ("values_to_be_json_parseable", {}, ["{}", "{"]),
        ("value_lengths_to_be_between", {"max_value": 1}, ["a", "ab"]),
        ("value_lengths_to_equal", {"value": 1}, ["a", "ab"]),
    ],
)
def test_embedded_expectation_fails_half(name, kwargs, values):
    assert score(expect(name, **kwargs), values)[0] == 0.5


@pytest.mark.parametrize(
    ("leaf", "cause"),
    [
        ({"type": "string", "pattern": "("}, "no regular expression"),
        ({"type": "number", "minimum": 2, "maximum": 1}, "above maximum"),
        ({"type": "number", "minimum": "0"}, "must be a number"),
        ({"type": "strnig"}, "unknown type"),
        ({"$ref": "#/nowhere"}, "points at nothing"),
        ({"properties": []}, "must be an object"),
        (expect("mean_to_be_between", min_value=0), "not one of the supported"),
        (expect("values_to_be_null", row_condition="x > 1"), "does not take row_condition"),
        (expect("values_to_match_regex", regex="("), "no regular expression"),
        (expect("values_to_be_between"), "expect_column_values_to_be_between"),
        (expect("values_to_be_between", min_value=0), "cannot run on these values"),
    ],
)
def test_a_broken_check_names_its_attribute(leaf, cause):
    with pytest.raises(InputError, match=f"attribute 'x': .*{cause}"):
        score(leaf, ["text"])


def test_references_cannot_expand_without_end():
    def pair(level):
        return {"properties": {name: {"$ref": f"#/$defs/{level + 1}"} for name in "ab"}}

    levels = {str(level): pair(level) for level in range(28)} | {"28": {"type": "string"}}
    with pytest.raises(InputError, match="too large"):
        scores([{}], {**pair(0), "$defs": levels})


def avro(**types):
    fields = [{"name": name, "type": declared} for name, declared in types.items()]
    return {"type": "record", "name": "Row", "namespace": "shop", "fields": fields}


def test_avro_types():
    schema = avro(
        size={"type": "enum", "name": "Size", "symbols": ["S", "M"]},
        spare=["null", "shop.Size"],
        tags={"type": "array", "items": "string"},
        labels={"type": "map", "values": "long"},
        day={"type": "int", "logicalType": "date"},
        next=["null", "Row"],
    )
    good = {"size": "S", "spare": None, "tags": [], "labels": {"a": 1}, "day": 3, "next": {"a": 1}}
    bad = {"size": "XL", "spare": "XL", "tags": "a", "labels": 1, "next": 1}
    assert scores([good, bad], schema) == {
        **dict.fromkeys(["size", "spare"], (0.5, 1)),
        **dict.fromkeys(["tags", "labels", "day", "next"], (0.5, 0.5)),
    }


def test_a_frame_scores_by_what_its_types_stand_for():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "price": [Decimal("0.3"), Decimal("0.2")],
            "at": [datetime(2024, 1, 1), datetime(2023, 1, 1)],
            "day": [date(2024, 1, 1), None],
            "site": [{"lat": 1.0}, {"lat": "north"}],
        },
        index=[7, 7],
    )
    properties = {
        "count": {"type": "integer"},
        "price": {"type": "number", "minimum": 0.3},
        "at": {"type": "string", "pattern": "^2024-01-01T"},
        "day": {"type": "string"},
        "site": {"properties": {"lat": {"type": "number"}}},
    }
    found = scores(frame, {"properties": properties, "required": ["count", "day"]})
    assert {name: figures[0] for name, figures in found.items()} == dict.fromkeys(
        ["count", "price", "at", "day", "site/lat"], 0.5
    )


def test_no_attributes_give_the_fixed_result():
    quality = inspect_quality([{}], '{"properties": {"x": {"type": "string"}}}')
    assert (quality.integrity, quality.specification, quality.quality) == (1, 0, 0.5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), min_size=1))
def test_integrity_is_the_share_of_compliant_samples(values):
    schema = {"properties": {"x": {"type": "number", "minimum": 0}}, "required": ["x"]}
    compliant = sum(type(value) in (int, float) and value >= 0 for value in values)
    assert scores([{"x": value} for value in values], schema)["x"][0] == compliant / len(values)
