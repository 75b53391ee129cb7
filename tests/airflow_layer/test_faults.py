"""Each fault ends with one right result for the window, no false pass and no stray process."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
from sqlalchemy import make_url

from griffin_airflow import load_job
from griffin_airflow.metrics.gate import decide
from griffin_airflow.metrics.results import Status
from griffin_airflow.metrics.stores.sql import SqlStore
from tests.airflow_layer.jobs import NOT_MEASURED, PASSED, STOPPED, plant, run, write_job
from tests.lake import hour
from tests.servers.postgres import PASSWORD, postgres

pytestmark = pytest.mark.slow
MARKER = "row-value-marker"
SLEEPS_ON_FIRST_TRY = {
    "where": "reflect('java.lang.Thread', 'sleep', "
    "{{ 600000 if ti.try_number == 1 else 0 }}L + 0 * id) IS NOT NULL"
}


def running_spark(airflow):
    """The task's process, its JVM and the Python driver, once all three run."""

    def find():
        for process in airflow.descendants():
            with suppress(psutil.Error, IndexError):
                if process.cmdline()[1].endswith("griffin_driver.py"):
                    return process.parent().parent(), process.parent(), process
        return None

    return airflow.wait_for("Spark to start", find)


def wait_until_gone(airflow, *processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    airflow.wait_for("Spark to end", lambda: all(map(is_gone, processes)), seconds=90)


def is_open(job, store):
    job = load_job(job)
    return decide(job, [hour(0)], store.read(job.name, [hour(0)]), accept_provisional=True).is_open


def test_spark_is_killed_and_the_retry_measures(airflow, store):
    job = write_job(airflow, "spark_killed", SLEEPS_ON_FIRST_TRY)
    run_id = airflow.trigger("retried", job=job)
    _, jvm, driver = running_spark(airflow)
    jvm.kill()
    wait_until_gone(airflow, driver)
    assert airflow.finish("retried", run_id) == PASSED
    assert "Spark was killed" in airflow.log("retried", run_id, "measure", attempt=1)
    assert [(r.status, r.figures.total) for r in store.history("spark_killed")] == [
        ("healthy", 1000)
    ]


def test_a_killed_rerun_leaves_no_pass_and_no_spark(airflow, store):
    job = write_job(airflow, "task_killed", SLEEPS_ON_FIRST_TRY)
    plant(store, job, [0])
    assert is_open(job, store)
    run_id = airflow.trigger("plain", job=job)
    task, *spark = running_spark(airflow)
    task.kill()
    wait_until_gone(airflow, *spark)
    assert airflow.finish("plain", run_id) == NOT_MEASURED
    assert not is_open(job, store)


def test_a_retry_stores_what_was_measured_but_a_cleared_task_measures(airflow, store, over_connect):
    job = write_job(airflow, "dies", spark={"conn_id": over_connect})
    run_id, states = run(airflow, "dies", job=job)
    assert states == PASSED
    [kept] = store.history("dies")
    retry = airflow.task("dies", run_id, "measure")
    assert retry["try_number"] == 2
    assert kept.measured_at.isoformat() < retry["start_date"]

    airflow.api(
        "dags/dies/clearTaskInstances",
        {"dag_run_id": run_id, "dry_run": False, "only_failed": False},
    )
    assert airflow.finish("dies", run_id) == PASSED
    [again] = store.history("dies")
    assert again.measured_at.isoformat() > retry["end_date"]


def test_a_timeout_ends_a_spark_submit_that_ignores_sigterm(airflow, store):
    job = write_job(airflow, "stubborn", spark={"conn_id": "stubborn"})
    plant(store, job, [0])
    script = Path(airflow.env["PATH"].partition(":")[0], "spark3-submit")
    script.write_text("#!/bin/sh\ntrap '' TERM\nsleep 987 &\nwait\n")
    script.chmod(0o755)
    extra = json.dumps({"spark-binary": script.name})
    airflow.connect("stubborn", "spark", host="local", extra=extra)
    run_id = airflow.trigger("impatient", job=job)

    def sleeper():
        for process in airflow.descendants():
            with suppress(psutil.Error):  # Airflow's finished workers linger as zombies.
                if process.cmdline() == ["sleep", "987"]:
                    return process
        return None

    child = airflow.wait_for("the script", sleeper)
    shell = child.parent()
    assert airflow.finish("impatient", run_id) == NOT_MEASURED
    wait_until_gone(airflow, shell, child)
    assert not is_open(job, store)


def test_the_store_goes_down_and_comes_back(airflow):
    job = write_job(airflow, "outage", store="flaky")
    with postgres() as server:
        login = {"login": "griffin", "password": PASSWORD, "schema": "postgres"}
        airflow.connect(
            "flaky", "postgres", host="127.0.0.1", port=urlsplit(server.url).port, **login
        )
        run_id = airflow.trigger("retried", job=job)
        running_spark(airflow)
        airflow.api("dags/retried", {"is_paused": True}, "PATCH")  # Holds the retry back.
        server.stop()
        airflow.reaches("up_for_retry", "retried", run_id, "measure")
        server.start()
        airflow.unpause("retried")
        assert airflow.finish("retried", run_id) == PASSED
        with SqlStore(make_url(server.url)) as store:
            assert [(r.status, r.figures.total) for r in store.history("outage")] == [
                ("healthy", 1000)
            ]
    assert "Spark-Submit cmd" in airflow.log("retried", run_id, "measure", attempt=1)
    assert "Spark-Submit cmd" not in airflow.log("retried", run_id, "measure", attempt=2)


def test_secrets_and_row_values_stay_out_of_sight(airflow, postgres_url):
    with psycopg.connect(postgres_url.replace("+psycopg", "")) as database:
        database.execute("CREATE ROLE reader LOGIN SUPERUSER PASSWORD 'source-planted'")
        database.execute(f"CREATE TABLE planted AS SELECT '{MARKER}' AS note, NULL::text AS email")
    address = {"host": "127.0.0.1", "port": urlsplit(postgres_url).port, "schema": "postgres"}
    airflow.connect("shop", "postgres", login="reader", password="source-planted", **address)
    airflow.connect("results", "postgres", login="griffin", password=PASSWORD, **address)
    events = airflow.home / "spark-events"  # Spark writes all of its settings here.
    events.mkdir()
    log_events = {"enabled": True, "compress": False, "dir": events.as_uri()}
    job = write_job(
        airflow,
        "secretive",
        sources={"orders": {"table": "planted", "jdbc": {"conn_id": "shop"}}},
        store="results",
        spark={"conf": {f"spark.eventLog.{key}": value for key, value in log_events.items()}},
    )
    run_id = airflow.trigger("plain", job=job)
    _, jvm, driver = running_spark(airflow)
    command_lines, environment = str([jvm.cmdline(), driver.cmdline()]), str(jvm.environ())
    request = Path(driver.cmdline()[1]).read_text()
    assert airflow.finish("plain", run_id) == STOPPED
    with SqlStore(make_url(postgres_url)) as store:
        [result] = store.history("secretive")
    assert (result.status, result.figures.bad) == (Status.UNHEALTHY, 1)

    with closing(sqlite3.connect(airflow.home / "airflow.db")) as metadata:
        dump = "\n".join(metadata.iterdump())
    files = [p for p in airflow.home.rglob("*") if p.is_file() and "airflow.db" not in p.name]
    assert any(events in path.parents for path in files)
    seen = {path: path.read_text(errors="replace") for path in files}
    seen |= {"commands": command_lines, "request": request, "metadata": dump, "result": str(result)}
    for secret in ("source-planted", PASSWORD, "env-planted", MARKER):
        assert [place for place, text in seen.items() if secret in text] == []
    assert PASSWORD not in environment
    assert "env-planted" not in environment
