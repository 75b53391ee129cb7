"""Every DAG in dags/, under a real scheduler, API server, triggerer and DAG processor."""

import json
from datetime import timedelta

import pytest

from demo.lake import DAMAGED_HOUR
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Status
from tests.airflow_layer.jobs import PASSED, STOPPED, plant, run
from tests.lake import MIDNIGHT, hour

pytestmark = pytest.mark.slow


def skip_schedule(airflow, dag_id):
    """Take the run that unpausing would schedule for now, which is outside the lake."""
    airflow.unpause(dag_id)
    for scheduled in airflow.wait_for("a scheduled run", lambda: airflow.runs(dag_id)):
        path = f"dags/{dag_id}/dagRuns/{scheduled['dag_run_id'].replace('+', '%2B')}"
        airflow.api(path, {"state": "failed"}, "PATCH")
    return scheduled


def test_airflow_lists_the_provider(airflow):
    providers = airflow.api("providers")["providers"]
    assert "griffin-airflow" in [provider["package_name"] for provider in providers]


def test_a_broken_job_shows_in_the_ui_and_spares_the_others(airflow):
    dag_id = "broken_job.typo.yaml"
    [failed] = airflow.wait_for(
        "its run",
        lambda: airflow.request("GET", f"/api/v2/dags/{dag_id}").ok and airflow.runs(dag_id),
    )
    assert airflow.finish(dag_id, failed["dag_run_id"]) == {"report": "failed"}
    description = airflow.api(f"dags/{dag_id}")["description"]
    assert "typo.yaml, line 2: mesures: unknown key; did you mean 'measures'?" in description
    assert not airflow.api("dags/orders")["is_stale"]
    assert airflow.api("importErrors")["import_errors"] == []


def test_a_good_hour_passes_and_wakes_its_consumers(airflow, store, over_connect):
    for consumer in ("after_each_healthy_hour", "follows_asset"):
        airflow.unpause(consumer)
    scheduled = skip_schedule(airflow, "orders")
    assert scheduled["data_interval_end"][13:19] == ":00:00"
    assert scheduled["run_after"] == scheduled["data_interval_end"].replace(":00:00", ":05:00")

    run_id, states = run(airflow, "orders", "2026-01-01T01:30:00Z")
    assert states == PASSED
    results = store.read("orders", [hour(1)])
    assert [(r.figures.total, r.figures.bad, r.run.run_id) for r in results] == [
        (1000, 0, run_id)
    ] * 2
    assert results[0].application_id.startswith("local-")

    for consumer, task in (("after_each_healthy_hour", "gate"), ("follows_asset", "measure")):
        [woken] = airflow.wait_for(consumer, lambda dag_id=consumer: airflow.runs(dag_id))
        assert woken["logical_date"] is None
        assert set(airflow.finish(consumer, woken["dag_run_id"]).values()) == {"success"}
        window = airflow.xcom(consumer, woken["dag_run_id"], task)["window"]
        assert window == {"start": "2026-01-01T01:00:00+00:00", "end": "2026-01-01T02:00:00+00:00"}


def test_the_damaged_hour_is_stored_and_stops_what_follows(airflow, store):
    events = airflow.api("assets/events?source_dag_id=orders")["total_entries"]
    run_id, states = run(airflow, "orders", DAMAGED_HOUR.isoformat())
    assert states == STOPPED
    bad = {r.measure: r.figures.bad for r in store.read("orders", [hour(2)])}
    assert bad == {"copied": 40, "has_email": 25}
    assert airflow.api("assets/events?source_dag_id=orders")["total_entries"] == events
    alert = airflow.xcom("orders", run_id, "gate", key="griffin_alert")
    assert "2026-01-01 02:00 to 03:00 UTC, copied: unhealthy" in alert
    assert "96% is below 99.9%" in alert


def test_a_daily_consumer_waits_for_all_of_yesterday(airflow, store):
    job, next_day = airflow.dags.parent / "example_configs/orders.yaml", range(24, 48)
    plant(store, job, [n for n in next_day if n not in (30, 31)])
    plant(store, job, [31], bad=1)
    run_id, states = run(airflow, "daily_report", "2026-01-03T00:00:00Z")
    assert states == {"gate": "failed", "report": "upstream_failed"}
    alert = airflow.xcom("daily_report", run_id, "gate", key="griffin_alert")
    assert "2026-01-02 07:00 to 08:00 UTC, copied: unhealthy" in alert
    assert "2026-01-02 06:00 to 07:00 UTC: no result" in alert


def test_an_hourly_job_in_a_daily_dag_measures_the_day_just_closed(airflow, store):
    _, states = run(airflow, "daily_load", "2026-01-02T00:00:00Z")
    assert states == PASSED | {"load": "success"}
    results = store.history("orders_duplication", end=MIDNIGHT + timedelta(days=3))
    assert [(r.window, r.figures.total) for r in results] == [(hour(n), 1000) for n in range(24)]


def test_a_templated_partition_macro_reaches_spark(airflow, store):
    skip_schedule(airflow, "emails")
    _, states = run(airflow, "emails", DAMAGED_HOUR.isoformat())
    assert (states["quality.measure"], states["quality.gate"]) == ("success", "failed")
    [result] = store.read("emails", [hour(2)])
    assert (result.figures.total, result.figures.bad) == (1000, 25)


def test_published_metrics_are_gated_and_alerts_say_why(airflow, store):
    good, states = run(airflow, "payments", "2026-01-02T00:00:00Z")
    assert set(states.values()) == {"success"}
    [result] = store.read("billing", [Window(MIDNIGHT, MIDNIGHT + timedelta(days=1))])
    assert (result.status, result.figures.score) == (Status.HEALTHY, 99.9)

    bad, states = run(airflow, "payments", "2026-01-03T00:00:00Z", missed=20)
    assert states["gate"] == "failed"

    def alerts(run_id):
        lines = airflow.log("payments", run_id, "gate").splitlines()
        return [json.loads(line)["event"] for line in lines if "ALERT" in line]

    [alert] = airflow.wait_for("the alert", lambda: alerts(bad))
    for part in ("billing", "2026-01-02 00:00", "payments", "98% is below 99.5%", airflow.url):
        assert part in alert
    assert alerts(good) == []

    # The factory's DAG for a job with only external measures just gates.
    skip_schedule(airflow, "billing")
    _, states = run(airflow, "billing", "2026-01-01T12:00:00Z")
    assert states == {"gate": "success", "publish": "success"}
