"""Rules and connectors beyond the reference cases."""

import psycopg
import pytest
from sqlalchemy import make_url

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.loading import load_job
from tests.griffin.conftest import TMST
from tests.griffin.jobs import connected, dsl, filled, spark_sql, values
from tests.lake import hour
from tests.servers.airflow import ROOT

EXPRESSIONS = {
    "1 + 2 * 3 - 4 % 3": 6,
    "2 - -1": 3,
    "false || true && !false": True,
    "NOT true = false": True,
    "n not between (1, 3)": True,
    "n BETWEEN 1 AND 4 AND n != 3": True,
    "n NOT IN (4)": False,
    "text like 'a%' and text NOT RLIKE \"^b\"": True,
    "nan IS NAN and n is not null": True,
    "1h + 1m + 1s": 3_661_000,
    "src.text.substr(2, 1).upper()": "B",
    "SRC.`n`": 4,
    "list[1]": "y",
    "box.inner": 9,
    "index_of(list, 'y') * 10 + list.index_of('z')": 9,
    "matches(text, 'a|b')": False,
    "matches(reg_replace(text, '[b,)]', ''), 'a.')": True,
}


def test_expressions(griffin):
    src = griffin.table(
        "src", {"n": [4], "text": ["abc"], "list": [["x", "y"]], "box": [{"inner": 9}]}
    )
    rule = ", ".join(f"({text}) AS `{n}`" for n, text in enumerate(EXPRESSIONS))
    found = griffin.rules([src], dsl("profiling", rule))["value"]
    assert dict(zip(EXPRESSIONS, found.values(), strict=True)) == EXPRESSIONS


def test_in_accuracy_null_matches_the_empty_string_but_not_inside_a_function(griffin):
    sources = [
        griffin.table("t", {"id": [1, 2, 3, 3], "x": ["", None, "c", "c"]}),
        griffin.table("s", {"id": [1, 2, 3, 4], "x": [None, "", "c", None]}) | {"baseline": True},
    ]
    rules = {
        "pairs": "s.id = t.id AND t.x = s.x",
        "condition": "s.id + 0 = t.id AND s.x = t.x",
        "function": "s.id = t.id AND upper(s.x) = upper(t.x)",
        "unequal": "s.id = t.id AND s.x != 'c' AND s.x NOT IN ('c')",
        "ambiguous": "s.id = t.id AND x = x",
    }
    line = griffin.rules(sources, *(dsl("accuracy", rule, name) for name, rule in rules.items()))
    scores = {name: judged["score"] for name, judged in line["measures"].items()}
    assert scores == {
        "pairs": 75,
        "condition": 75,
        "function": 25,
        "unequal": 50,
        "ambiguous": None,
    }
    assert len(griffin.records()["__missRecords_3"]) == 3


def test_keys_may_be_expressions_and_rules_have_scores(griffin):
    line = griffin.rules(
        [griffin.table("s", {"x": ["a", "A", "b", None]}), griffin.table("t", {"x": ["", None]})],
        dsl("distinct", "upper(x)", "d", {"total": "rows"}),
        dsl("duplicate", "x", "u", {"duplication.array": "dups"}),
    )
    histogram = [{"dup": 1, "num": 1}]
    assert line["value"] == {"rows": 4, "distinct": 3, "total": 4, "unique": 3, "dups": histogram}
    assert [line["measures"][name]["score"] for name in "du"] == [75, 75]


def test_timeliness_ends_at_the_jobs_timestamp(griffin):
    details = {"threshold": "1s", "step.size": "1s", "step": "s", "count": "n", "latency": "ms"}
    src = griffin.table("src", {"at": [TMST - 1001, TMST - 1000, TMST + 1500, None]})
    line = griffin.rules([src], dsl("timeliness", "at", details=details))
    assert line["value"] == {"total": 3, "avg": 167, "s": [{"s": -1, "n": 1}, {"s": 1, "n": 2}]}
    assert [row["ms"] for row in griffin.records()["__lateRecords"]] == [1001]


def test_a_result_hides_an_earlier_one_of_its_name(griffin):
    steps = [
        {"dsl.type": "spark-sql", "rule": "SELECT id + 1 id FROM raw", "out.dataframe.name": "a"},
        {"dsl.type": "spark-sql", "rule": "SELECT id * 2 id FROM a"},
    ]
    line = griffin.rules(
        [griffin.table("src", {"id": [1]}, **{"dataframe.name": "raw", "pre.proc": steps})],
        spark_sql("SELECT id * 10 AS id FROM src", "src", out=[]),
        spark_sql("SELECT id + 1 AS id FROM src;", "src", out=[]),
        spark_sql("SELECT id FROM src"),
    )
    assert line["value"] == {"id": 41}


def test_a_pattern_gives_each_window_its_own_json_and_its_own_document(griffin):
    griffin.lake.text("in/20260101/00/a.txt", '{"n": 1}\nnot json\n\n')
    griffin.lake.text("in/20260101/01/a.txt", '{"n": 2.5, "more": 1}\n')
    source = connected("file", format="text", paths=[f"{griffin.folder}/in/#YYYYMMdd#/#HH#"])
    source["connector"]["pre.proc"] = [{"dsl.type": "df-ops", "rule": "from_json"}]
    rules = [dsl("profiling", "count(*) AS n, string(max(n)) AS top")]
    job = griffin.load([source], rules=rules, schedule={"interval": "1h"})

    lines = griffin.run(job, [hour(n) for n in range(3)])
    assert [line["value"] for line in lines] == [{"n": 2, "top": "1"}, {"n": 1, "top": "2.5"}, {}]
    assert [line["status"] for line in lines] == ["healthy", "healthy", "missing"]
    assert job.timestamp is None


def test_csv_is_text_unless_the_file_asks_otherwise(griffin):
    griffin.lake.text("a.csv", "ID\n7\n")
    griffin.lake.text("b.csv", "7\nx\n")

    def csv(name, file, **config):
        return connected("file", name, format="csv", paths=[f"{griffin.folder}/{file}"], **config)

    sources = [
        csv("plain", "a.csv", options={"header": True}),
        csv("inferred", "a.csv", options={"header": "true", "inferSchema": "true"}),
        csv("declared", "b.csv", schema=[{"name": "ID", "type": "int"}]),
    ]
    rules = [spark_sql(f"SELECT max(id) AS {s['name']} FROM {s['name']}") for s in sources]
    assert griffin.rules(sources, *rules)["value"] == {"plain": "7", "inferred": 7, "declared": 7}


@pytest.mark.slow
def test_jdbc_runs_with_the_files_password_and_never_shows_it(griffin, postgres_url):
    url = make_url(postgres_url)
    with psycopg.connect(url.set(drivername="postgresql").render_as_string(False)) as database:
        database.execute("create table griffin_ids as select generate_series(1, 5) as id")

    def load(password):
        login = {"url": f"jdbc:postgresql://{url.host}:{url.port}/{url.database}"}
        login |= {"user": url.username, "password": password}
        source = connected("jdbc", tablename="griffin_ids", where="id::text IN ('1', '2')", **login)
        return griffin.load([source], measures=[filled()])

    assert values(griffin.run(load(url.password))[0])["total"] == "2"
    job = load("planted")
    [line] = griffin.run(job)
    assert line["status"] == "error"
    assert "planted" not in f"{line} {job!r} {job.model_dump_json()}"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"process.type": "streaming"}, "process.type: streaming and the kafka connector go only"),
        ({"data.sources": [connected("custom")]}, "'custom' connector is not supported; in a YAML"),
        ({"data.sources": [connected("elasticsearch")]}, "'elasticsearch' connector is not"),
        ({"data.sources": [connected("file")]}, r"connector.config: paths: is required"),
        (
            {"data.sources": [connected("hive", **{"table.name": "t", "where": "dt > #YYYY#"})]},
            r"config.where: a date pattern must stand as",
        ),
        ({"measures": [filled() | {"type": "acuracy"}]}, "did you mean 'accuracy'"),
        ({"measures": [filled() | {"data.source": "scr"}]}, "unknown source 'scr'"),
        ({"sinks": ["fils"]}, "has no sink named 'fils'; did you mean 'files'"),
    ],
)
def test_what_cannot_run_is_refused_by_name(griffin, change, message):
    with pytest.raises(InputError, match=f"dq.json.*{message}"):
        griffin.load([connected("file", paths=["x"])], **{"measures": [filled()]} | change)


@pytest.mark.parametrize("name", ["measures", "rules"])
def test_the_examples_run(griffin, monkeypatch, name):
    monkeypatch.chdir(ROOT / "example_configs/griffin")
    lines = griffin.run(load_job(f"{name}.json", "env.json"))
    scores = [m["score"] for line in lines for m in line.get("measures", {"": line}).values()]
    assert scores[:2] == [75, 50]
    assert "error" not in [line["status"] for line in lines]
