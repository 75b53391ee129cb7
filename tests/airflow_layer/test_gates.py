"""The three sensor modes, each with `soft_fail`, behave alike."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from griffin_airflow.metrics.results import Figures, Run, Status
from tests.airflow_layer.jobs import HAS_EMAIL, plant, run, write_job

pytestmark = pytest.mark.slow
MODES = ("poke", "reschedule", "deferred")


def start_waiting(airflow, job, **conf):
    run_id = airflow.trigger("gates", job=job, **conf)
    airflow.reaches("deferred", "gates", run_id, "deferred")
    for mode in ("poke", "reschedule"):
        airflow.wait_for(mode, lambda m=mode: "no final result" in airflow.log("gates", run_id, m))
    return run_id


def alerts(airflow, dag_id, run_id):
    [alert] = {airflow.xcom(dag_id, run_id, mode, key="griffin_alert") for mode in MODES}
    return alert


@pytest.mark.parametrize(("bad", "state"), [(0, "success"), (1, "failed")])
def test_a_result_that_arrives_during_the_wait_decides(airflow, store, bad, state):
    job = write_job(airflow, f"arrives_{bad}")
    plant(store, job, [0], provisional=True)
    run_id = start_waiting(airflow, job)
    plant(store, job, [0], bad=bad)
    assert airflow.finish("gates", run_id) == dict.fromkeys(MODES, state)


def test_only_a_timeout_skips_and_it_names_the_window(airflow, store):
    job = write_job(airflow, "absent")
    plant(store, job, [1])  # The latest result, but not the one asked for.
    run_id, states = run(airflow, "hasty_gates", job=job)
    assert states == dict.fromkeys(MODES, "skipped")
    assert "00:00 to 01:00 UTC: no result for has_email" in alerts(airflow, "hasty_gates", run_id)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ({"figures": Figures(total=1_000_000, bad=1)}, "99.9999% is below 100%"),
        ({"figures": Figures(), "problem": Status.EMPTY}, "has_email: empty"),
    ],
)
def test_the_gate_stays_shut(airflow, store, found, words):
    job = write_job(airflow, "shut")
    plant(store, job, [0], **found)
    run_id, states = run(airflow, "gates", job=job)
    assert states == dict.fromkeys(MODES, "failed")
    assert words in alerts(airflow, "gates", run_id)


def test_a_store_that_answers_401_fails(airflow):
    class Refuses(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_error(401)

        do_POST = do_PUT = do_HEAD = do_GET

    # The deferred sensor is already waiting in the triggerer when the store starts to refuse.
    job = write_job(airflow, "refused", store="fickle")
    airflow.connect("fickle", "sqlite", host=str(airflow.home / "fickle.db"))
    run_id = start_waiting(airflow, job)
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuses) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = {"host": "127.0.0.1", "port": server.server_port}
        changed = {"connection_id": "fickle", "conn_type": "elasticsearch", **address}
        airflow.api("connections/fickle", changed, "PATCH")
        states = airflow.finish("gates", run_id)
        server.shutdown()
    assert states == dict.fromkeys(MODES, "failed")
    assert "401" in alerts(airflow, "gates", run_id)


def test_a_warning_opens_the_gate_and_alerts(airflow, store):
    job = write_job(airflow, "lenient", measures=[HAS_EMAIL | {"health": {"warn_below": 100}}])
    plant(store, job, [0], bad=1)
    run_id, states = run(airflow, "warns", job=job)
    assert states == {"gate": "success"}
    words = "ALERT lenient passed with warnings"
    assert airflow.wait_for("the alert", lambda: words in airflow.log("warns", run_id, "gate"))


def test_a_jobs_own_gate_accepts_a_provisional_result_but_does_not_announce_it(airflow, store):
    def events():
        listed = airflow.api("assets/events?source_dag_id=warns")["asset_events"]
        return [event["extra"]["window"] for event in listed if event["name"] == "griffin.open"]

    job, own = write_job(airflow, "open"), Run(dag_id="warns", run_id="earlier", task_id="measure")
    plant(store, job, [0], run=own, provisional=True)
    assert run(airflow, "warns", job=job)[1] == {"gate": "success"}
    assert events() == []
    plant(store, job, [0], run=own)
    assert run(airflow, "warns", job=job)[1] == {"gate": "success"}
    assert events() == [{"start": "2026-01-01T00:00:00+00:00", "end": "2026-01-01T01:00:00+00:00"}]
