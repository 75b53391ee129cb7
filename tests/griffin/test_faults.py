"""Faults that Griffin has, and that its files must not bring along. Sinks' are in test_sinks."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.windows import Window
from tests.griffin.conftest import TMST
from tests.griffin.jobs import METRIC, RECORD, connected, dsl, filled, spark_sql, values


def test_a_failure_is_never_a_success(griffin):
    src = griffin.table("src", {"id": [1]})
    wrong, right = griffin.measures([src], filled("wrong", "nope > 1"), filled("a-b.c d"))
    assert (wrong["status"], right["status"]) == ("error", "healthy")
    assert "_FINISH" not in griffin.files()

    line = griffin.rules([src], spark_sql("SELECT raise_error('x') AS n FROM src"))
    assert (line["status"], line["value"]) == ("error", {})
    with pytest.raises(InputError, match=r"rules\[0\].rule: the rule ends too early"):
        griffin.load([src], rules=[dsl("profiling", "count(")])
    with pytest.raises(InputError, match=r"details.source: unknown source 'scr'; did you mean"):
        griffin.load([src], rules=[dsl("completeness", "id", details={"source": "scr"})])


def test_a_broken_pre_proc_gives_no_numbers(griffin):
    src = griffin.table("src", {"id": [1]})
    target = griffin.table("tgt", {"id": [1]}, **{"pre.proc": ["SELECT nope FROM this"]})
    line = griffin.rules([src, target], dsl("accuracy", "src.id = tgt.id"))
    assert (line["status"], line["value"]) == ("error", {})
    assert "source 'tgt', step 1" in line["measures"]["rule"]["reasons"][0]


def test_an_accuracy_rule_keeps_its_brackets(griffin):
    src = griffin.table("s", {"a": [1, 2], "b": [0, 0], "c": [5, 5]})
    target = griffin.table("t", {"a": [1], "b": [9], "c": [5]})
    line = griffin.rules([src, target], dsl("accuracy", "s.a = t.a AND (s.b = t.b OR s.c = t.c)"))
    assert line["value"] == {"total": 2, "miss": 1, "matched": 1, "matchedFraction": 0.5}


def test_valid_rule_text_is_neither_dropped_nor_refused(griffin):
    src = griffin.table("source", {"source_id": [1, 2, 3], "nullable": [7, None, 7]})
    rule = "count(nullable) / count(*) AS share, max(5ms) WHERE source_id in(1,2)"
    assert griffin.rules([src], dsl("profiling", rule))["value"] == {"share": 0.5, "max": 5}


def test_rules_keep_each_others_metrics_and_groups_keep_their_shape(griffin):
    line = griffin.rules(
        [griffin.table("src", {"id": [1, 2], "kind": ["a", "a"]})],
        spark_sql("SELECT count(*) AS total FROM src", "first"),
        spark_sql("SELECT 7 AS total", "second"),
        dsl("profiling", "kind, count(*) AS n GROUP BY kind", "kinds"),
    )
    assert line["value"] == {"first_total": 2, "total": 7, "kinds": [{"kind": "a", "n": 2}]}


def test_documents_are_valid_json_with_plain_structs(griffin):
    query = """SELECT 'a"b\\\\' AS text, named_struct('x', 1) AS s, DATE '1970-01-02' AS day"""
    griffin.rules([griffin.table("src", {"id": [1]})], spark_sql(query))
    document = json.loads(griffin.files()["_METRICS"])
    assert document["value"] == {"text": 'a"b\\', "s": {"x": 1}, "day": 86_400_000}
    assert document.keys() == {"name", "tmst", "value", "metadata"}


def test_accuracy_compares_by_type_and_looks_up_null_keys(griffin):
    ours = {"n": [1, None], "d": [Decimal("10.50"), None], "flag": [True, None]}
    theirs = {"n": [1.0], "d": [Decimal("10.500")], "flag": [True]}
    sources = [griffin.table("s", ours), griffin.table("t", theirs)]
    pairs = "s.n = t.n AND s.d = t.d AND s.flag = t.flag"
    line = griffin.rules(
        sources, dsl("accuracy", pairs, "pairs"), dsl("accuracy", f"{pairs} AND 1 = 1")
    )
    assert (line["value"]["pairs_matched"], line["value"]["matched"]) == (1, 1)

    expr = [{"source.col": name, "ref.col": name} for name in ours]
    [line] = griffin.measures(
        sources, {"type": "accuracy", "config": {"ref.source": "t", "expr": expr}}
    )
    assert values(line) == {"total": "2", "accurate": "1", "inaccurate": "1"}


def test_no_internal_column_leaks_and_no_users_column_is_lost(griffin):
    src = griffin.table("src", {"count": [1, None, None], "total": [2, None, None]})
    config = {"bad.record.definition": "duplicate"}
    duplication, profile, _ = griffin.measures(
        [src],
        {"type": "duplication", "config": config, "out": METRIC + RECORD},
        {"type": "profiling"},
        filled(expr="__tmst > 0"),
    )
    assert (values(duplication)["duplicate"], values(duplication)["distinct"]) == ("0", "1")
    assert [next(iter(column)) for column in profile["metrics"]] == ["count", "total"]
    row = {"count": 1, "total": 2, "__tmst": TMST, "__status": "good"}
    assert row in griffin.records()["duplication"]


def test_measures_share_the_jobs_folder_and_a_rerun_replaces_it(griffin):
    src = griffin.table("src", {"id": [1]})
    griffin.measures([src], filled("old", out=METRIC + RECORD))
    griffin.measures([src], filled("a", out=METRIC + RECORD), filled("b", "false", METRIC + RECORD))
    files = griffin.files()
    assert [folder.name for folder in (griffin.folder / "out/job").iterdir()] == [str(TMST)]
    assert files.keys() == {"_START", "_METRICS", "_FINISH", "a", "b"}
    assert [json.loads(line)["tmst"] for line in files["_METRICS"].splitlines()] == [TMST, TMST]
    assert [json.loads(files[name])["__status"] for name in "ab"] == ["good", "bad"]


def test_no_value_is_null_and_a_quoted_setting_counts(griffin):
    src = griffin.table("src", {"n": [1, 1, 2], "text": ["a", "b", "c"]})
    [line] = griffin.measures([src], {"type": "profiling", "config": {"round.scale": "1"}})
    assert line["metrics"][0]["n"]["avg"] == "1.3"
    assert line["metrics"][1]["text"]["min"] is None

    none = griffin.table("none", {"n": [1]}, **{"pre.proc": ["SELECT * FROM this WHERE false"]})
    line = griffin.rules([none, src], dsl("accuracy", "none.n = src.n"))
    assert line["status"] == "empty"
    assert line["value"] == {"total": 0, "miss": 0, "matched": 0, "matchedFraction": None}


def test_hive_filters_keep_lists_count_rows_once_and_use_the_calendar_year(griffin, spark):
    rows = "VALUES (1, '20241230'), (2, '20241230'), (3, '20241230'), (4, '20251230') AS v(id, dt)"
    spark.sql(f"CREATE TABLE filtered USING parquet PARTITIONED BY (dt) AS SELECT * FROM {rows}")

    def total(where, windows=None):
        source = connected("hive", **{"table.name": "filtered", "where": where})
        [line] = griffin.run(griffin.load([source], measures=[filled()]), windows)
        return values(line)["total"]

    assert total("id IN (1, 2), id BETWEEN 2 AND 3") == "3"
    day = Window(datetime(2024, 12, 30, tzinfo=UTC), datetime(2024, 12, 31, tzinfo=UTC))
    assert total("id BETWEEN 2 AND 9 AND dt=#YYYYMMdd#", [day]) == "2"


def test_the_connector_that_loses_folders_is_refused_with_its_alternative(griffin):
    with pytest.raises(InputError, match="'text-dir' connector is not supported; use a `file`"):
        griffin.load([connected("text-dir", **{"dir.path": "x"})], measures=[filled()])


def test_percentile_names_are_exact(griffin):
    src = griffin.table("src", {"a": [0] * 1000, "b": list(range(1, 1001))})
    details = {"percentile.values": [0.29, 0.99, 0.999, 7]}
    assert griffin.rules([src], dsl("timeliness", "a, b", details=details))["value"] == {
        "total": 1000,
        "avg": 500,
        "percentile_29": 290,
        "percentile_99": 990,
        "percentile_99_9": 999,
    }


def test_a_fraction_is_no_integer_and_a_year_is_no_date(griffin):
    src = griffin.table("src", {"n": ["1", "1.9", "1"], "d": ["2024-01-31", "2024-01-31", "2024"]})
    expr = [{"source.col": "n", "type": "int"}, {"source.col": "d", "type": "date"}]
    [line] = griffin.measures([src], {"type": "schemaConformance", "config": {"expr": expr}})
    assert values(line)["complete"] == "1"
