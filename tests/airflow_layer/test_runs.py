"""Backfills, waits and stores, in the real Airflow."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
import requests

from griffin_airflow.metrics.results import Status
from tests.airflow_layer.jobs import NOT_MEASURED, PASSED, STOPPED, run, write_job
from tests.lake import hour
from tests.shared_data import SHARED, needs_shared

pytestmark = pytest.mark.slow


def test_both_kinds_of_backfill_give_the_same_results(airflow, store, over_connect):
    def history():
        return [(r.window, r.figures, r.status) for r in store.history("orders_volume")]

    airflow.unpause("backfilled")
    bounds = ["--from-date", "2026-01-01T08:00:00Z", "--to-date", "2026-01-01T09:00:00Z"]
    airflow.cli("backfill", "create", "--dag-id", "backfilled", *bounds)
    for backfill in airflow.runs("backfilled"):
        assert set(airflow.finish("backfilled", backfill["dag_run_id"]).values()) == {"success"}
    one_by_one = history()
    assert [window for window, *_ in one_by_one] == [hour(8), hour(9)]

    run_id, states = run(airflow, "backfilled", start="2026-01-01T08:00", end="2026-01-01T10:00")
    assert set(states.values()) == {"success"}
    assert history() == one_by_one
    assert {r.run.run_id for r in store.history("orders_volume")} == {run_id}

    resumed, _ = run(
        airflow, "backfilled", start="2026-01-01T08", end="2026-01-01T11", skip_done=True
    )
    assert [r.run.run_id for r in store.history("orders_volume")] == [run_id, run_id, resumed]


def test_a_range_gives_each_hour_its_own_result(airflow, store, over_connect):
    """A key repeats across hours, one hour is empty and one absent, and the SQL groups."""
    lake = airflow.dags.parent / "ranged"
    for n, ids in enumerate([[1, 1, 2], [], [1, 2, 3]]):
        (lake / f"dt=20260101/hour={n}").mkdir(parents=True)
        (lake / f"dt=20260101/hour={n}/a.csv").write_text("".join(f"{i}\n" for i in ["id", *ids]))
    query = "SELECT id, count(*) AS n FROM orders GROUP BY id ORDER BY id LIMIT 2"
    job = write_job(
        airflow,
        "ranged",
        {"path": str(lake), "format": "csv", "options": {"header": True}},
        measures=[
            {"name": "m", "type": "spark_sql", "source": "orders", "query": query, "bad": "n > 1"}
        ],
        spark={"conn_id": over_connect},
    )
    window = {"start": "2026-01-01T00:00", "end": "2026-01-01T04:00"}
    run_id, states = run(airflow, "ranged", job=job, **window)
    assert states == STOPPED
    assert airflow.task("ranged", run_id, "gate")["try_number"] == 1
    assert [(r.status, r.figures.score) for r in store.history("ranged")] == [
        (Status.UNHEALTHY, 50),
        (Status.EMPTY, None),
        (Status.HEALTHY, 100),
        (Status.MISSING, None),
    ]


def test_a_job_with_no_windows_refuses_a_backfill(airflow, store):
    job = write_job(airflow, "whole", {"partition": None})
    run_id, states = run(airflow, "ranged", job=job, start="2026-01-01", end="2026-01-02")
    assert states == NOT_MEASURED
    assert "would record today's data as history" in airflow.log("ranged", run_id, "measure")
    assert store.history("whole") == []


def test_the_wait_for_a_done_file_holds_no_slot(airflow, store, over_connect):
    root = airflow.dags.parent
    source = {"path": str(root / "late"), "done_file": "_DONE"}
    job = write_job(airflow, "late", source, wait={"interval": 1}, spark={"conn_id": over_connect})
    run_id = airflow.trigger("plain", job=job)
    airflow.reaches("deferred", "plain", run_id, "measure")
    shutil.copytree(
        root / ".work/lake/orders/dt=20260101/hour=00", root / "late/dt=20260101/hour=0"
    )
    (root / "late/dt=20260101/hour=0/_DONE").touch()
    assert airflow.finish("plain", run_id) == PASSED
    assert store.read("late", [hour(0)])[0].figures.total == 1000


def test_a_wait_that_times_out_stores_missing(airflow, store, over_connect):
    job = write_job(airflow, "never", wait={"timeout": 1}, spark={"conn_id": over_connect})
    _, states = run(airflow, "plain", job=job, window="2026-01-02T00:00")
    assert states == STOPPED
    assert store.read("never", [hour(24)])[0].status is Status.MISSING


def test_a_wrong_column_fails_the_task_and_the_other_measure_reports(airflow, store, over_connect):
    measures = [
        {"name": name, "type": "completeness", "source": "orders", "columns": [name]}
        for name in ("email", "emial")
    ]
    job = write_job(airflow, "misspelt", measures=measures, spark={"conn_id": over_connect})
    run_id, states = run(airflow, "plain", job=job)
    assert states == NOT_MEASURED
    statuses = {r.measure: r.status for r in store.read("misspelt", [hour(0)])}
    assert statuses == {"email": Status.HEALTHY, "emial": Status.ERROR}
    assert "misspelt.json" in airflow.xcom("plain", run_id, "measure", key="griffin_alert")


def test_a_partitioned_run_covers_its_partition(airflow):
    airflow.unpause("partitioned")
    [scheduled] = airflow.wait_for("its run", lambda: airflow.runs("partitioned"))
    assert airflow.finish("partitioned", scheduled["dag_run_id"]) == {"gate": "failed"}
    alert = airflow.xcom("partitioned", scheduled["dag_run_id"], "gate", key="griffin_alert")
    assert f"{scheduled['partition_key'][:4]}-01-30 00:00" in alert


@needs_shared
def test_the_crime_report_goes_from_a_dag_to_the_search_server(airflow, opensearch_url):
    address = urlsplit(opensearch_url)
    extra = json.dumps({"index": "crime"})
    airflow.connect(
        "search", "elasticsearch", host=address.hostname, port=address.port, extra=extra
    )
    source = {
        "path": str(SHARED / "griffin/data/crime_report.csv"),
        "format": "text",
        "partition": None,
        "prepare": ["SELECT split(value, ',')[4] AS zipcode FROM this"],
    }
    conforms = {"name": "zip", "type": "schema_conformance", "columns": {"zipcode": "int"}}
    job = write_job(
        airflow, "crime", source, measures=[conforms | {"source": "orders"}], store="search"
    )
    assert run(airflow, "plain", job=job)[1] == STOPPED

    printed = airflow.cli("metrics", job, "--json", program="griffin")
    metrics = json.loads(printed)["metrics"]
    counts = {metric["metric_name"]: int(metric["metric_value"]) for metric in metrics}
    assert counts == {"total": 4617, "complete": 4459, "incomplete": 158}
    hits = requests.get(f"{opensearch_url}/crime/_search", timeout=30).json()["hits"]["hits"]
    assert [hit["_source"]["measure"] for hit in hits if "job" in hit["_source"]] == ["zip"]
