"""What every store must do."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta

import pytest

from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Figures, Run, Status, Verdict
from griffin_airflow.metrics.stores import elasticsearch, rows, sql_tables
from tests.stores.samples import START, hour, result

UNHEALTHY = Verdict(status=Status.UNHEALTHY, reasons=("bad",))


def test_a_new_store_is_empty(store):
    store.write([])
    store.revise([])
    store.mark_measuring("orders", ["m"], [hour(0)])
    assert store.read("orders", [hour(0)]) == store.history("orders") == []
    assert store.checksum("orders", "m") == 0


def test_another_reader_finds_exactly_the_windows_asked_for(store, connect):
    wanted = [result(0, "a", run=Run(dag_id="d", run_id="r", task_id="t")), result(0, "b")]
    longer = result(window=Window(START, hour(1).end))
    instant = result(window=Window(START, START))
    store.write([*wanted, longer, instant, result(1), result(0, job="Orders")])
    with connect() as reader:
        assert reader.read("orders", [hour(0), hour(0), hour(7)]) == wanted
        assert reader.read("orders", [instant.window]) == [instant]
        assert reader.read("orders", []) == []


def test_a_rerun_leaves_no_trace_of_a_group(store):
    group = Figures(group={"country": "CH"}, total=2, bad=1)
    store.write([result(groups=(group,), group_verdicts=(UNHEALTHY,), verdict=UNHEALTHY)])
    store.write([result(metrics={"superseded": 1}), result()])
    assert store.history("orders") == [result()]


def test_values_come_back_exactly(store):
    values = [100, 99.9, "Zürich \0 '\"", None, 2**70 + 1, 1e-320, True, [1, {"a.b": 2}]]
    written = [result(n, metrics={"min": value}) for n, value in enumerate(values)]
    wide = {f"Phone No. {n}.{name}": n / 7 for n in range(1100) for name in ("min", "max")}
    written.append(result(len(values), metrics=wide))
    for each in written:
        store.write([each])
    assert [r.model_dump_json() for r in store.history("orders")] == [
        r.model_dump_json() for r in written
    ]


def test_history_is_cut_by_measure_time_and_count(store):
    store.write([result(n, measure) for n in (3, 1, 4, 0, 2) for measure in "ab"])

    def hours(**options):
        return [r.window.start.hour for r in store.history("orders", "a", **options)]

    assert hours() == [0, 1, 2, 3, 4]
    assert hours(start=hour(1).start, end=hour(3).start) == [1, 2]
    assert hours(limit=2) == [3, 4]
    assert hours(limit=2, oldest=True, start=hour(1).start) == [1, 2]
    assert hours(limit=0) == []
    assert len(store.history("orders")) == 10


def test_more_than_ten_thousand_results(store):
    store.write([result(n) for n in range(10_050)])
    assert [r.window for r in store.history("orders", "m")] == [hour(n) for n in range(10_050)]
    assert len(store.read("orders", [hour(n) for n in range(5, 11_000)])) == 10_045


def test_the_measuring_mark_keeps_values_until_the_next_write(store):
    store.write([result(0, "a"), result(0, "b"), result(1, "a")])
    store.mark_measuring("orders", ["a", "absent"], [hour(0), hour(5)])
    marked = result(0, "a", measuring=True)
    assert store.history("orders") == [marked, result(0, "b"), result(1, "a")]
    store.write([result(0, "a")])
    assert not any(r.measuring for r in store.history("orders"))


def test_revising_spares_marks_and_newer_writes(store):
    old = [result(n, revision=1) for n in range(4)]
    newer = result(1, revision=1, measured_at=START + timedelta(seconds=1))
    store.write([old[0], newer, result(2, revision=2)])
    store.mark_measuring("orders", ["m"], [hour(0)])
    store.revise([(r, r.model_copy(update={"verdict": UNHEALTHY, "revision": 9})) for r in old])
    revised = result(0, verdict=UNHEALTHY, revision=9, measuring=True)
    assert store.history("orders") == [revised, newer, result(2, revision=2)]
    assert store.checksum("orders", "m") == 12
    assert store.checksum("orders", "m", start=hour(1).start, end=hour(2).start) == 1


def test_a_newer_format_is_refused(connect, monkeypatch):
    monkeypatch.setattr(sql_tables, "FORMAT_VERSION", rows.FORMAT_VERSION + 1)
    monkeypatch.setitem(elasticsearch._MAPPING, "_meta", {"griffin_format": 2})
    with monkeypatch.context() as future, connect() as store:
        future.setattr(rows, "FORMAT_VERSION", 2)
        store.write([result()])
    with connect() as store:
        for use in (lambda: store.history("orders"), lambda: store.write([result()])):
            with pytest.raises(StoreError, match=r"in format 2.*upgrade"):
                use()


def write_as(connect, writer, barrier):
    with connect() as store:
        barrier.wait(120)
        contested = [result(n, metrics={"a": writer, "b": writer}) for n in range(5)]
        store.write([*contested[:: 1 if writer % 2 else -1], result(100 + writer)])
        store.mark_measuring("orders", ["m"], [r.window for r in contested])
        store.write(contested)


@pytest.mark.slow
def test_sixteen_processes_write_at_once_to_a_new_store(connect):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "tests.stores.conftest", "psycopg"])
    with context.Manager() as manager, ProcessPoolExecutor(16, context) as pool:
        list(pool.map(write_as, [connect] * 16, range(16), [manager.Barrier(16)] * 16))
    with connect() as store:
        stored = store.history("orders")
    assert stored[5:] == [result(100 + writer) for writer in range(16)]
    assert [r.window for r in stored[:5]] == [hour(n) for n in range(5)]
    assert all(r.figures.metrics["a"] == r.figures.metrics["b"] for r in stored[:5])
    assert not any(r.measuring for r in stored)
