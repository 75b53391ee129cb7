"""Values that have fooled other tools."""

import json
import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from griffin_airflow.metrics.documents import griffin_document
from griffin_airflow.metrics.gate import explain
from tests.lake import hourly


def accuracy(lake, source, target, **options):
    lake.parquet("src", source)
    lake.parquet("tgt", target)
    measure = {"type": "accuracy", "target": "tgt", **options}
    result = lake.run({"src": "src", "tgt": "tgt"}, measure)["accuracy"]
    assert result.problem is None, result.message
    return result


def test_odd_column_names_are_told_apart(lake):
    lake.parquet("src", {"Phone No.": [None, None, "1"], "a.b": [1, 2, None], "a": [{"b": 5}] * 3})
    columns = ["Phone No.", "a.b", "`a`.`b`"]
    results = lake.run(
        {"src": "src"},
        {"type": "completeness", "columns": columns},
        {"type": "profiling", "columns": columns},
    )
    assert results["completeness"].figures.causes == {"Phone No.": 2, "a.b": 1, "`a`.`b`": 0}
    metrics = results["profiling"].figures.metrics
    assert (metrics["a.b.max"], metrics["`a`.`b`.max"]) == (2, 5)


def test_a_rule_that_is_null_marks_its_row_bad(lake):
    lake.parquet("src", {"x": [2, None], "y": [1, 1]})
    measure = {"type": "validity", "rules": [{"condition": "x > y"}], "records": {"path": "out"}}
    result = lake.one("src", measure)
    rows = lake.spark.read.parquet(*result.records).collect()
    assert {row.x: row["__status"] for row in rows} == {2: "good", None: "bad"}
    assert {row["__tmst"] for row in rows} == {1767225600000}
    assert (result.figures.total, result.figures.bad) == (2, 1)


def test_a_faithful_copy_matches_in_any_order(lake):
    source, target = {"k": [1, 1, None], "v": list("ABC")}, {"k": [None, 1, 1], "v": list("CBA")}
    assert accuracy(lake, source, target, key="k").figures.score == 100


def test_nulls_do_not_change_places(lake):
    source, target = {"a": [None, "x"], "b": ["a", "x"]}, {"a": ["a", "x"], "b": [None, "x"]}
    assert accuracy(lake, source, target, match=["a", "b"]).figures.bad == 1


def test_999_matches_in_1000_score_99_9(lake):
    health = {"fail_below": 99.9}
    result = accuracy(
        lake, {"id": range(1000)}, {"id": [*range(999)] * 2}, match="id", health=health
    )
    assert (result.figures.score, result.status) == (99.9, "healthy")


def test_values_compare_by_type(lake):
    pairs = {
        "decimals": (pa.array([Decimal("-0.19")] * 2, pa.decimal128(5, 2)),
                     pa.array([Decimal("-0.1900")], pa.decimal128(9, 4)), 0),
        "int_double": ([1, 2], [1.0], 1),
        "floats": (pa.array([0.1, 0.2], pa.float32()), [0.1], 1),
        "big": (["9007199254740993", "9007199254740992"], [9007199254740993], 1),
        "fraction": (["1.5", "1.0"], [1], 1),
        "junk": (["junk", None], pa.array([None], pa.int64()), 1),
        "flag": ([True, False], [True], 1),
        "day": ([date(2026, 1, 1), date(2026, 1, 2)], [datetime(2026, 1, 1, tzinfo=UTC)], 1),
        "lists": ([[None, 1], [1, None]], [[1, None]], 1),
    }  # fmt: skip
    lake.parquet("src", {name: source for name, (source, _, _) in pairs.items()})
    lake.parquet("tgt", {name: target for name, (_, target, _) in pairs.items()})
    measures = ({"name": n, "type": "accuracy", "target": "tgt", "match": n} for n in pairs)
    results = lake.run({"src": "src", "tgt": "tgt"}, *measures)
    assert {n: r.figures.bad for n, r in results.items()} == {n: p[2] for n, p in pairs.items()}


def test_a_key_explains_each_column_within_tolerances(lake):
    def at(second):
        return datetime(2026, 1, 1, 0, 0, second, tzinfo=UTC)

    source = {"id": [1, 2, 3, 4], "x": [1.0] * 4, "t": [at(0)] * 4, "s": list("abcd")}
    target = {"id": [1, 2, 3, 9], "x": [1.1, 1.2, 0.8, 1.0], "t": [at(5), at(0), at(6), at(0)]}
    match = [
        {"source": "x", "target": "x", "tolerance": 0.1},
        {"source": "t", "target": "t", "time_tolerance": "5s"},
        "s",
    ]
    result = accuracy(lake, source, target | {"s": list("abcd")}, key="id", match=match)
    assert result.figures.causes == {"missing from the target": 1, "x": 2, "t": 1, "s": 0}
    assert [result.figures.metrics[n] for n in ("missing", "different", "extra")] == [1, 2, 1]


def test_nan_is_counted_apart_from_null(lake):
    lake.parquet("src", {"x": [1.0, math.nan, math.inf, None], "none": pa.nulls(4, pa.int32())})
    results = lake.run({"src": "src"}, {"type": "profiling"}, {"type": "volume"})
    [x, none] = griffin_document(results["profiling"])["metrics"]
    counts = [x["x"][name] for name in ("null_count", "nan_count", "infinite_count", "avg")]
    assert counts == ["1", "1", "1", "1.0"]
    assert (none["none"]["avg"], none["none"]["min"]) == (None, None)
    assert results["volume"].status == "healthy"
    strict = json.dumps(results["profiling"].figures.metrics, allow_nan=False)
    assert json.loads(strict)["x.max"] == 1


def test_lengths_are_those_of_sparks_own_text(lake):
    columns = {
        "long": "if(id % 7 = 0, xxhash64(id), xxhash64(id) div bigint(pow(10, id % 19)))",
        "edge": "array(0, -1, 9, 10, -10, shiftleft(1L, 63), ~shiftleft(1L, 63))[int(id % 7)]",
        "cents": "(xxhash64(id) % 1000000000) / pow(10, id % 9)",
        "any": "xxhash64(id) * pow(10, id % 60 - 45)",
        "odd": "array(0D, -0D, 1e7D, 9999999D, 1e-3D, 2e-3D, double('nan'))[int(id % 7)]",
        "time": "timestamp_micros(xxhash64(id) div 100000000 * bigint(pow(10, id % 7)))",
        "day": "date_from_unix_date(int(xxhash64(id) % 4000000))",
    }  # fmt: skip
    frame = lake.spark.range(20_000).selectExpr(*(f"{v} AS {n}" for n, v in columns.items()))
    frame.write.parquet(str(lake.folder / "src"))
    metrics = lake.one("src", {"type": "profiling", "distinct": "off"}).figures.metrics
    wanted = [(name, f) for name in columns for f in ("min", "max", "avg")]
    expected = frame.selectExpr(*(f"{f}(length(string({n})))" for n, f in wanted)).first()
    assert [metrics[f"{n}.{f}_col_len"] for n, f in wanted] == pytest.approx(list(expected), 1e-12)


def test_text_is_not_cut_to_an_integer_to_compare_it(lake):
    lake.parquet("src", {"amount": ["5.5", "5", "N/A"]})
    assert lake.one("src", {"type": "completeness", "condition": "amount > 5"}).figures.bad == 2


RULES = [
    ({"pattern": "[A-Za-z]{2,3}(0?[7-9]|1[01])"}, ["SH09", "SZH9"], ["S09", "SH12", "SH09\n"]),
    ({"type": "int", "min": 4, "max": 11}, ["4", "11"], ["14", "N/A", "4.5", None]),
    ({"type": "date"}, ["2024-02-29"], ["2024", "2024-02", "2023-02-29", "2024-01-01 junk"]),
    ({"type": "double"}, ["1e3", "-.5"], ["5d", "1,5", ""]),
    ({"format": "DD/MM/YYYY", "max": "2024-12-30"}, ["30/12/2024"], ["12/30/2024", "31/12/2024"]),
    ({"allowed": [7, "NO", "it's"]}, ["7", "NO", "it's"], ["007", "no"]),
    ({"length": 2, "allow_null": True}, ["日本", None], ["a"]),
    ({"allowed": ["${env:HOME}", "\\"]}, ["${env:HOME}", "\\"], ["/"]),
]


@pytest.mark.parametrize(("rule", "good", "bad"), RULES)
def test_validity_rules(lake, rule, good, bad):
    lake.parquet("src", {"v": good + bad, "expected": ["good"] * len(good) + ["bad"] * len(bad)})
    rules = [{"column": "v", **rule}]
    result = lake.one("src", {"type": "validity", "rules": rules, "group_by": "expected"})
    assert [(g.total, g.bad) for g in result.groups] == [(len(bad), len(bad)), (len(good), 0)]
    assert [verdict.status for verdict in result.group_verdicts] == ["unhealthy", "healthy"]


def test_a_row_from_the_future_does_not_keep_a_table_fresh(lake):
    lake.parquet(
        "src", {"t": [datetime(2025, 12, 31, tzinfo=UTC), datetime(2999, 1, 1, tzinfo=UTC)]}
    )
    result = lake.one("src", {"type": "freshness", "column": "t", "max_age": "1d"})
    assert result.figures.metrics == {"age_seconds": 25 * 3600, "future": 1}
    assert "1d1h before the window's end" in explain(result)


def test_too_many_groups_are_refused_in_that_window_alone(lake):
    lake.partition("src", 0, {"g": range(50)})
    lake.partition("src", 1, {"g": range(3)})
    measure = {"type": "volume", "group_by": "g", "max_groups": 3}
    many, few = (r["volume"] for r in lake.backfill({"src": hourly("src")}, measure, hours=[0, 1]))
    assert many.status == "error" and "more than 3 groups" in many.message
    assert len(few.groups) == 3


def test_row_values_stay_out_of_results_unless_asked_for(lake, capfd):
    lake.parquet("src", {"v": ["MARKER", "MARKER", "x"]})
    measures = [
        {"type": "profiling"},
        {"type": "duplication"},
        {"type": "validity", "rules": [{"column": "v", "length": 1}]},
        {"type": "completeness", "condition": "raise_error(v) is null"},
    ]
    results = lake.run({"src": "src"}, *measures)
    assert results["completeness"].status == "error"
    assert "MARKER" not in f"{results}{capfd.readouterr()}"
    asked = lake.one("src", {"type": "profiling", "text_extremes": True, "top_values": 1})
    assert asked.figures.metrics["v.min"] == "MARKER"
    assert asked.figures.metrics["v.top_values"] == [{"value": "MARKER", "count": 2}]
