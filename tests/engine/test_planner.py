"""What is read, how often, and what one window's or measure's trouble does to the others."""

import gzip
import re

import pyarrow as pa
import pytest

from griffin_airflow.engine.measuring import measure as measure_job
from tests.lake import hour, hourly

VOLUME = {"type": "volume"}


@pytest.fixture
def scans(spark):
    """The file scans in each query that has run, from Spark's own record of them."""
    status = spark._jsparkSession.sharedState().statusStore()

    def executions():
        spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        return status.executionsCount()

    def since():
        listed = status.executionsList(before, executions() - before)
        plans = [listed.apply(n).physicalPlanDescription() for n in range(listed.size())]
        return [plan for plan in plans if "ReadSchema" in plan]

    before = executions()
    return since


def test_twenty_rules_and_other_row_measures_cost_one_scan_of_their_columns(lake, scans):
    lake.parquet("src", {"a": range(30), "b": range(30), "unused": range(30)})
    results = lake.run(
        {"src": "src"},
        {"type": "validity", "rules": [{"column": "a", "min": n} for n in range(20)]},
        {"type": "completeness", "columns": "b"},
        {"type": "schema_conformance", "columns": {"a": "tinyint"}},
        VOLUME,
    )
    assert list(results["validity"].figures.causes.values()) == list(range(20))
    [plan] = scans()
    assert plan.count("ReadSchema") == 1 and "unused" not in plan


def test_a_backfill_is_one_scan_of_just_its_partitions(lake, scans):
    for n in (1, 2, 3):
        lake.partition("src", n, {"a": range(n)})
    for n in (0, 4):
        lake.text(f"src/dt=20260101/hour={n:02}/part-0.parquet", "reading this would fail")
    source = hourly("src", prepare="select a + 1 as b from this")
    results = lake.backfill(
        {"src": source}, {"type": "completeness", "columns": "b"}, hours=[1, 2, 3]
    )
    assert [r["completeness"].figures.total for r in results] == [1, 2, 3]
    [plan] = scans()
    assert set(re.findall(r"Location: .*hour=(\d+).*\.\.\. (\d+) entries", plan)) == {
        ("01", "2")
    }  # and two more


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_pattern_in_a_path_is_one_scan_too(lake, scans, kind):
    names = ["plain", "a b", "100%25", "é日", "q?[x]{y}", "it's+#;=&"]
    for n in range(4):
        for name in names[n:]:
            folder, file = f"a b%é/20260101/{n:02}", f"{name}.{kind}"
            if kind == "csv":
                lake.text(f"{folder}/{file}", f"a\n{n}\n")
            else:
                lake.parquet(folder, {"a": [n]}, file=file)
    source = {"path": "a b%é/#YYYYMMdd#/#HH#", "format": kind, "length": "2h"}
    small = {"type": "completeness", "condition": "a != 1"}
    results = [r["completeness"] for r in lake.backfill({"src": source}, small, hours=range(4))]
    assert [(r.figures.total, r.figures.bad) for r in results[:3]] == [(11, 5), (9, 5), (7, 0)]
    assert results[3].status == "missing"
    assert all(len(set(re.findall("Location: .*", plan))) == 1 for plan in scans())


def test_a_pattern_in_a_path_takes_both_spellings_and_no_neighbour(lake):
    for folder, rows in {"hour=1": 1, "hour=01": 2, "hour=10": 4, "hour=011": 8}.items():
        lake.parquet(f"src/dt=20260101/{folder}", {"a": range(rows)})
    (lake.folder / "src/dt=20260101/hour=02").mkdir()
    hours = lake.backfill({"src": "src/dt=#YYYYMMdd#/hour=#HH#"}, VOLUME, hours=[1, 2, 10, 11])
    assert [r["volume"].status for r in hours] == ["healthy", "empty", "healthy", "missing"]
    assert [hours[n]["volume"].figures.metrics["total"] for n in (0, 2)] == [3, 4]


def test_many_tiny_files_are_read_once_and_a_damaged_one_fails_its_window_alone(lake, spark):
    for n in range(210):
        lake.parquet(f"src/dt=20260101/hour={n % 2:02}", {"a": [n // 4]}, file=f"{n}.parquet")
    sources, measures = {"src": hourly("src")}, (VOLUME, {"type": "duplication", "columns": "a"})
    job = lake.job(sources, measures)
    for batch in measure_job(spark, job, [hour(0), hour(1)]):
        assert [m.figures.metrics["total"] for m in batch] == [105] * 4
        assert [m.figures.bad for m in batch if m.measure == "duplication"] == [52, 52]
        [cached] = spark.sparkContext._jsc.sc().getRDDStorageInfo()
        assert cached.numCachedPartitions() == cached.numPartitions()

    damaged = lake.folder / "src/dt=20260101/hour=01/1.parquet"
    damaged.write_bytes(b"PAR1" + b"\xff" * 60 + damaged.read_bytes()[64:])
    hours = lake.backfill(sources, *measures, hours=[0, 1])
    assert [r["duplication"].status for r in hours] == ["unhealthy", "error"]


def test_folders_below_a_pattern_give_their_columns_in_a_backfill(lake):
    for n in (10, 11):
        lake.parquet(f"src/20260101/{n}/region=r{n}", {"a": [1]})
    rule = {"type": "completeness", "condition": "region != 'r10'"}
    results = lake.backfill({"src": "src/#YYYYMMdd#/#HH#"}, rule, hours=[10, 11])
    assert [r["completeness"].figures.bad for r in results] == [1, 0]


@pytest.mark.parametrize("source", [hourly("src"), {"path": "src/dt=#YYYYMMdd#/hour=#HH#"}])
def test_a_cut_off_archive_fails_only_its_own_window(lake, source):
    whole = gzip.compress("".join(["a\n", *(f"{n}\n" for n in range(900_000))]).encode(), 1)
    lake.text("src/dt=20260101/hour=00/a.csv.gz", whole[:-9000])
    lake.text("src/dt=20260101/hour=01/a.csv.gz", gzip.compress(b"a\n1\n"))
    results = lake.backfill({"src": source | {"format": "csv"}}, VOLUME, hours=[0, 1])
    assert [r["volume"].status for r in results] == ["error", "healthy"]


def test_each_hour_of_a_backfill_equals_its_own_run(lake):
    lake.partition("src", 0, {"k": [1, 1, 2, 3]})
    lake.partition("src", 1, {"k": [1, 4, 5]})
    lake.partition("src", 2, {"k": pa.array([], pa.int64())})
    lake.partition("src", 4, {"other": [1]})
    lake.partition("src", 5, {"k": ["1", "x"]})
    queries = [
        "select k from src order by k limit 2",
        "with c as (select k, count(*) n from src group by k) select n as k from c;",
        "select distinct k from src -- comment",
        "select row_number() over (order by k) as k from src",
        "select count(*) as k from src",
        "select hash(*) as k from src",
        "select hour(start) as k from griffin_window",
    ]
    measures = [
        {"name": f"q{n}", "type": "spark_sql", "query": query, "bad": "k > 1"}
        for n, query in enumerate(queries)
    ] + [{"type": "duplication", "columns": "k"}]
    sources = {"src": hourly("src")}
    together = lake.backfill(sources, *measures, hours=range(6))
    for n, results in enumerate(together):
        alone = lake.run(sources, *measures, at=n)
        for name, result in results.items():
            assert (result.figures, result.status) == (alone[name].figures, alone[name].status)
    assert [r["duplication"].status for r in together] == [
        "unhealthy", "healthy", "empty", "missing", "error", "healthy",
    ]  # fmt: skip
    assert together[1]["q0"].figures.metrics == {"total": 2, "complete": 1, "incomplete": 1}
    assert (together[2]["q4"].status, together[2]["q4"].figures.score) == ("empty", None)


def test_a_damaged_file_fails_its_own_window_alone(lake):
    for n in range(3):
        lake.partition("src", n, {"a": range(500)})
    file = lake.folder / "src/dt=20260101/hour=01/part-0.parquet"
    file.write_bytes(b"PAR1" + b"\xff" * 200 + file.read_bytes()[204:])
    measure = {"type": "validity", "rules": [{"column": "a", "min": 0}]}
    results = [
        r["validity"] for r in lake.backfill({"src": hourly("src")}, measure, hours=range(3))
    ]
    assert [result.status for result in results] == ["healthy", "error", "healthy"]
    assert "hour=01" in results[1].message


def test_a_filter_that_is_one_flag_applies(lake):
    lake.parquet("src", {"flag": [True, False]})
    assert lake.one({"path": "src", "where": "flag"}, VOLUME).figures.metrics == {"total": 1}


def test_padded_and_plain_hours_are_one_partition(lake):
    lake.parquet("src/dt=20260101/hour=5", {"a": [1]})
    lake.parquet("src/dt=20260101/hour=05", {"a": [2]})
    lake.parquet("src/dt=20260101/hour=6/region=007", {"a": [3]})
    measure = VOLUME | {"group_by": "hour"}
    five, six = (r["volume"] for r in lake.backfill({"src": hourly("src")}, measure, hours=[5, 6]))
    assert [(g.group, g.metrics) for g in five.groups] == [({"hour": "05"}, {"total": 2})]
    assert six.figures.metrics == {"total": 1}


def test_absent_and_empty_partitions_are_told_apart(lake):
    lake.text("src/dt=20260101/hour=00/_SUCCESS", "")
    results = lake.backfill({"src": hourly("src")}, VOLUME, hours=[0, 1])
    assert [r["volume"].status for r in results] == ["empty", "missing"]
    assert "dt=20260101/hour=01" in results[1]["volume"].message


def test_a_target_with_no_files_is_never_excused_as_empty(lake):
    lake.parquet("src", {"a": [1]})
    lake.text("tgt/_SUCCESS", "")
    measure = {"type": "accuracy", "target": "tgt", "match": "a"}
    assert lake.run({"src": "src", "tgt": "tgt"}, measure)["accuracy"].status == "missing"


def test_a_row_matches_only_within_what_its_window_reads(lake):
    for n, (ours, theirs) in enumerate([([1, 2, 3], [1]), ([1, 4], [2, 4]), ([9], [3])]):
        lake.partition("src", n, {"id": ours})
        lake.parquet(f"tgt/2026-01-01/{n:02}", {"id": theirs})
    lake.parquet("all", {"id": [1, 2]})
    path = "tgt/#YYYY-MM-dd#/#HH#"
    sources = {
        "src": hourly("src"),
        "tgt": path,
        "late": {"path": path, "length": "2h"},
        "all": "all",
    }
    measures = [
        {"name": f"{a} in {b}", "type": "accuracy", "source": a, "target": b, "key": "id"}
        for a, b in [("src", "tgt"), ("src", "late"), ("src", "all"), ("all", "src")]
    ]
    results = lake.backfill(sources, *measures, hours=range(3))
    assert [[r.figures.bad for r in by_name.values()] for by_name in results] == [
        [2, 1, 1, 0], [1, 1, 1, 1], [1, None, 1, 2],
    ]  # fmt: skip


def test_a_window_is_missing_until_its_done_file_is_there(lake):
    for n in (0, 1):
        lake.partition("src", n, {"a": [1]})
    lake.text("src/dt=20260101/hour=00/_DONE", "")
    results = lake.backfill({"src": hourly("src", done_file="_DONE")}, VOLUME, hours=[0, 1])
    assert [r["volume"].status for r in results] == ["healthy", "missing"]


@pytest.mark.parametrize(
    ("measure", "words"),
    [
        ({"columns": "amonut"}, "no column 'amonut'; did you mean 'amount'?"),
        ({"condition": "amonut > 0"}, "`amonut` cannot be resolved"),
        ({"condition": "amount >>> > 0"}, "Syntax error"),
        ({"condition": "amount"}, "type"),
        ({"condition": "assert_true(amount < 0) is null"}, "USER_RAISED_EXCEPTION"),
    ],
)
def test_a_broken_measure_gets_one_plain_line_and_the_others_report(lake, measure, words):
    lake.parquet("src", {"amount": [1]})
    results = lake.run({"src": "src"}, {"type": "completeness", **measure}, VOLUME)
    message = results["completeness"].message
    assert message.startswith("job.yaml: measure 'completeness': ") and "\n" not in message
    assert words in message
    assert [result.status for result in results.values()] == ["error", "healthy"]


def test_a_rerun_replaces_its_own_bad_rows_and_no_others(lake):
    for n in (0, 1):
        lake.partition("src", n, {"a": [n, None]})
    job = lake.job(
        {"src": hourly("src")}, [{"type": "completeness", "columns": "a"}], quarantine={"path": "q"}
    )

    def quarantined():
        rows = lake.spark.read.parquet(str(lake.folder / "q/job/src/bad")).collect()
        return sorted((row.hour, row["__broken"]) for row in rows)

    lake.results(job, [hour(0)])
    assert quarantined() == [("00", ["completeness: a"])]
    lake.results(job, [hour(0), hour(1)])
    lake.partition("src", 0, {"a": [0, 0]})
    lake.results(job, [hour(0)])
    assert quarantined() == [("01", ["completeness: a"])]


def test_rows_that_cannot_be_written_fail_the_measure(lake):
    lake.parquet("src", {"a": [1]})
    lake.text("blocked", "a file where a folder is wanted")
    result = lake.one(
        "src", {"type": "completeness", "columns": "a", "records": {"path": "blocked"}}
    )
    assert result.status == "error" and "could not be written" in result.message
