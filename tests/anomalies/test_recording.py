import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.results import Figures, Measurement, Status
from griffin_airflow.metrics.schema_change import compare
from griffin_airflow.metrics.stores.sql import SqlStore
from tests.anomalies.test_detector import daily
from tests.stores.conftest import connect, kind  # noqa: F401
from tests.stores.samples import START

STEADY = [100, 101, 99, 100, 101, 99, 100]


def job_with(anomalies=True, name="orders", **measure):
    measures = [{"name": "m", "type": "volume", "source": "s", "anomalies": anomalies} | measure]
    sources = {"s": {"path": "/lake", "format": "parquet"}}
    return Job(name=name, schedule={"interval": "1d"}, sources=sources, measures=measures)


def day(number, total=None, **fields):
    window = Window(START + timedelta(number), START + timedelta(number + 1))
    fields = {"figures": Figures(metrics={"total": total})} | fields
    return Measurement(measure="m", window=window, measured_at=datetime.now(UTC), **fields)


def days(totals):
    return [day(number, total) for number, total in enumerate(totals)]


def verdicts(store, job="orders"):
    return [result.verdict for result in store.history(job)]


@pytest.mark.parametrize("totals", [[*STEADY, 125], [*[100] * 7, 0]])
def test_a_jump_is_flagged_with_its_expected_range(store, totals):
    *learning, last = record(job_with(), days(totals), store)
    assert all("still learning" in result.verdict.expected[0].reason for result in learning)
    assert {result.status for result in learning} == {Status.HEALTHY}
    [expected] = last.verdict.expected
    assert last.status is Status.WARNING
    assert expected.anomalous
    assert 85 < expected.low <= 100 <= expected.high < 115
    assert last.verdict.reasons == (expected.reason,)
    assert store.history("orders")[-1] == last


def test_a_repaired_partition_leaves_the_baseline(store):
    job = job_with({"max_change_percent": 50, "severity": "fail"})
    results = record(job, days([100, 100, 10, 100]), store)
    assert [result.status for result in results] == ["healthy"] * 2 + ["unhealthy"] * 2
    store.mark_measuring("orders", ["m"], [day(2).window, day(3).window])
    record(job, [day(2, 100)], store)
    stored = store.history("orders")
    assert [result.status for result in stored] == ["healthy"] * 4
    assert [result.measuring for result in stored] == [False] * 3 + [True]
    assert stored[3].verdict.expected[0].reason == "total is 100, within the allowed 50 to 150"


def test_any_order_ends_in_the_verdicts_of_an_in_order_run(store):
    totals = daily(220).round()
    totals[[30, 150, 210]] /= 2
    measurements = days(totals.tolist())
    record(job_with(name="range"), measurements, store)
    for measurement in measurements:
        record(job_with(name="singly"), [measurement], store)
    batches = [measurements[first : first + 11] for first in range(0, 220, 11)]
    random.Random(0).shuffle(batches)
    for batch in [[day(5, 7), day(200, 7)], *batches]:
        record(job_with(), batch[::-1], store)
    assert verdicts(store) == verdicts(store, "singly") == verdicts(store, "range")
    assert all(verdicts(store)[row].status is Status.WARNING for row in (30, 150, 210))


def test_runs_at_the_same_time_end_in_those_verdicts_too(connect):  # noqa: F811
    measurements = days(daily(24).round().tolist())
    with connect() as store, ThreadPoolExecutor(8) as pool:
        record(job_with(name="range"), measurements, store)
        list(pool.map(lambda each: record(job_with(), [each], store), measurements[::-1]))
        assert verdicts(store) == verdicts(store, "range")


def test_a_batch_reads_each_stored_result_once_and_only_those_within_reach(store, monkeypatch):
    measurements, read = days(daily(500).tolist()), []
    record(job_with(), measurements[:400], store)

    def spy(*arguments, **options):
        found = SqlStore.history(store, *arguments, **options)
        read.extend(result.window for result in found)
        return found

    monkeypatch.setattr(store, "history", spy)
    record(job_with(), measurements[400:], store)
    assert 84 < len(read) == len(set(read)) < 150
    read.clear()
    record(job_with(), measurements[:1], store)
    assert read == [day(0).window]


def test_windows_without_all_their_data_are_no_points(store):
    gaps = [day(7, 0, problem=Status.EMPTY), day(8, 3, provisional=True)]
    job = job_with({"max_change": 5})
    *_, empty, provisional, last = record(job, [*days(STEADY), *gaps, day(9, 100)], store)
    assert (empty.status, provisional.verdict.expected, last.status) == ("empty", (), "healthy")


def test_each_group_has_its_own_history(store):
    def grouped(number, **totals):
        groups = [Figures(group={"land": k}, metrics={"total": n}) for k, n in totals.items()]
        return day(number, 1000, groups=groups)

    history = [grouped(number, ch=900, li=100) for number in range(28)]
    later = [grouped(28, li=10, ch=900, at=90), grouped(29, ch=900, at=90)]
    *_, fallen, gone = record(job_with(), history + later, store)
    assert [v.status for v in fallen.group_verdicts] == ["warning", "healthy", "healthy"]
    assert fallen.verdict.reasons == ("group land=li: total is 10, below the expected 100",)
    assert gone.verdict.reasons == ("group land=li is gone: total is 0, below the expected 100",)


@pytest.mark.parametrize(
    ("anomalies", "watched"),
    [(True, ["score"]), ("a.avg", ["a.avg"]), (["*.avg", "bad"], ["a.avg", "b.avg", "bad"])],
)
def test_choosing_metrics(store, anomalies, watched):
    metrics = {"a.avg": 1, "b.avg": 2.5, "c.avg": None, "a.min": "x"}
    figures = Figures(total=10, bad=0, metrics=metrics)
    [result] = record(job_with(anomalies), [day(0, figures=figures)], store)
    assert [expected.metric for expected in result.verdict.expected] == watched


def test_a_misspelt_metric_is_an_error_but_a_null_is_not(store):
    [result] = record(job_with("totl"), [day(0, 5)], store)
    assert result.status is Status.ERROR
    assert result.verdict.reasons == ("anomalies: no metric 'totl'; did you mean 'total'?",)
    assert record(job_with("total"), [day(0, None)], store)[0].status is Status.HEALTHY


def test_comparing_columns():
    old, new = {"Id": "int", "a": "int", "b": "date"}, {"a": "bigint", "id": "INT", "c": "string"}
    figures = compare(old, new, allow_added=False)
    assert figures.metrics == {"added": 1, "removed": 1, "retyped": 1}
    assert figures.findings == (
        "column added: c (string)",
        "column removed: b",
        "column retyped: a (int to bigint)",
    )
    assert compare(old, new, allow_added=True).findings == figures.findings[1:]


def test_an_undeclared_schema_is_compared_with_the_last_measured_window(store):
    job = job_with(False, type="schema_change")
    narrow, wide = {"s": {"a": "int"}}, {"s": {"a": "int", "b": "int"}}
    measurements = [day(0, columns=wide), day(1, problem=Status.MISSING), day(2, columns=narrow)]
    for measurement in reversed(measurements):
        record(job, [measurement], store)
    assert [v.status for v in verdicts(store)] == ["healthy", "missing", "unhealthy"]
    record(job, [day(0, columns=narrow)], store)
    assert [v.status for v in verdicts(store)] == ["healthy", "missing", "healthy"]
