"""The dashboard over HTTP, in a real API server with no URL prefix."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from griffin_airflow.dashboard.cards import CARDS, Card
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.stores.sql import SqlStore
from tests.servers import free_port
from tests.servers.airflow import ROOT
from tests.servers.airflow import airflow as start_airflow
from tests.stores.samples import result

pytestmark = pytest.mark.slow
VALUES = "/griffin/api/v1/metrics/values"
NOW = datetime.now(UTC)
DAGS = """
from airflow.sdk import DAG
for name in ("open", "closed", "unrun"):
    globals()[name] = DAG(name, tags=["griffin"])
"""


def prepare(dags):
    for path in dags.glob("*.py"):
        if path.name != "from_the_form.py":
            path.unlink()
    (dags / "three.py").write_text(DAGS)


def job(name, **more):
    paid = {"name": f"{name}_paid", "type": "external", "bad": "miss"}
    return Job(
        name=name, organization=f"{name}_org", schedule={"interval": 3600}, measures=[paid], **more
    )


def leave_card(airflow, of, store=None, **columns):
    card = Card.of(of, of.name, store).with_columns(columns)
    airflow.api("variables", {"key": CARDS + of.name, "value": card.model_dump_json()})
    return card


def document(name, hours_ago=0, miss=0):
    tmst = int((NOW - timedelta(hours=hours_ago)).timestamp() * 1000)
    return {"name": name, "tmst": tmst, "value": {"total": 10, "miss": miss}}


def tiles(airflow, user="admin"):
    page = airflow.request("GET", "/griffin/", user).text
    return {name: state for state, name in re.findall(r'"tile (\w+)" data-panel="job=(\w+)', page)}


@pytest.fixture(scope="module")
def airflow():
    env = {
        "AIRFLOW__CORE__AUTH_MANAGER": "tests.dashboard.narrow_viewer.NarrowViewer",
        "PYTHONPATH": str(ROOT),
    }
    with start_airflow(prepare, env=env, web_only=True) as server:
        server.cli("dags", "reserialize")
        for name in ("open", "closed"):
            leave_card(server, job(name))
        published = [document("open_paid", 1), document("closed", 5), document("loose")]
        assert server.request("POST", VALUES, json=published).status_code == 200
        yield server


def test_every_route_refuses_the_anonymous_and_a_viewers_writes(airflow, monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from fastapi.routing import iter_route_contexts

    from griffin_airflow.dashboard.app import create_app

    routes = [(m, r.path) for r in iter_route_contexts(create_app().routes) for m in r.methods]
    assert len(routes) > 20
    for method, path in routes:
        url = "/griffin" + re.sub("{.*}", "theme.js", path)
        assert airflow.request(method, url, None).status_code == 401, (method, path)
        if method != "GET":
            assert airflow.request(method, url, "viewer", json={}).status_code == 403, path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 403),
        ({"x-griffin": "1", "sec-fetch-site": "cross-site"}, 403),
        ({"x-griffin": "1"}, 204),
    ],
)
def test_the_cookie_alone_cannot_write(airflow, headers, status):
    headers = headers | {"cookie": f"_token={airflow.token()}"}
    assert (
        airflow.request("DELETE", f"{VALUES}?metricName=none", None, headers=headers).status_code
        == status
    )


def test_only_a_result_for_the_due_window_is_green(airflow):
    wanted = {"open": "healthy", "closed": "overdue", "unrun": "never", "loose": "healthy"}
    assert tiles(airflow) == wanted
    health = airflow.request("GET", "/griffin/api/v1/jobs/health").json()
    assert health == {"healthyJobCount": 2, "jobCount": 4}


def test_a_viewer_sees_only_the_jobs_of_readable_dags(airflow):
    assert tiles(airflow, "viewer") == {"open": "healthy"}
    for path in ("metrics", "measures", "jobs", "assets", "api/v1/metrics", "api/v1/org"):
        answer = airflow.request("GET", f"/griffin/{path}", "viewer")
        assert answer.ok and not re.search("closed|loose|unrun", answer.text), path
    for path in ("job?job=closed", "panel?job=loose", "chart?job=closed&measure=closed_paid"):
        assert airflow.request("GET", f"/griffin/{path}", "viewer").status_code == 404
        assert airflow.request("GET", f"/griffin/{path}").status_code == 200
    assert airflow.request("GET", f"{VALUES}?metricName=closed&size=5", "viewer").json() == []


def test_griffins_calls_publish_list_and_delete(airflow):
    def get(path):
        return airflow.request("GET", f"/griffin/api/v1/{path}").json()

    sent = [document("own", hours_ago, miss=hours_ago) for hours_ago in (2, 0, 1)]
    assert airflow.request("POST", VALUES, json=sent).ok
    found = get("metrics/values?metricName=own&size=5&offset=1")
    assert [{key: each[key] for key in sent[0]} for each in found] == [sent[2], sent[0]]
    assert len(get("metrics")["own"][0]["metricValues"]) == 3
    assert get("org") == ["Other", "closed_org", "open_org"]
    assert get("org/open_org") == get("org/measure/names")["open_org"] == ["open_paid"]
    assert get("org/nobody")["code"] == "40400"
    assert get("metrics/values?metricName=own&size=1001")["status"] == 400
    assert airflow.request("DELETE", f"{VALUES}?metricName=own").status_code == 204
    assert get("metrics/values?metricName=own&size=5") == []


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        ({"name": " "}, 400),
        ({"value": {}}, 400),
        ({"name": "unrun"}, 400),
        ({"x": "x" * 2**21}, 413),
    ],
)
def test_a_bad_document_stores_nothing_of_its_batch(airflow, bad, status):
    answer = airflow.request(
        "POST", VALUES, json=[document("open", 1, miss=5), document("b") | bad]
    )
    assert (answer.status_code, answer.json()["status"]) == (status, status)
    assert tiles(airflow)["open"] == "healthy"


def test_each_job_is_read_from_its_own_store_and_a_dead_one_is_said(airflow, tmp_path):
    with SqlStore(f"sqlite:///{tmp_path}/other.db") as store:
        store.write([result(measure="far_paid", job="far", metrics={"<b>x": 7})])
    airflow.connect("other", "sqlite", host=f"{tmp_path}/other.db")
    leave_card(airflow, job("far"), "other")
    panel = airflow.request("GET", "/griffin/panel?job=far").text
    assert "&lt;b&gt;x" in panel and "<b>x" not in panel
    airflow.request("DELETE", "/api/v2/connections/other")
    airflow.connect("other", "elasticsearch", host="127.0.0.1", port=free_port())
    assert "cannot be reached" in airflow.request("GET", "/griffin/").text
    assert tiles(airflow)["far"] == "error"
    assert airflow.request("GET", "/griffin/api/v1/jobs/health").status_code == 503
    airflow.request("DELETE", f"/api/v2/variables/{CARDS}far")


def test_a_name_published_too_early_is_judged_once_its_job_is_known(airflow):
    def published():
        [value] = airflow.request("POST", VALUES, json=document("late_paid", miss=1)).json()
        return value["name"], value["metadata"]["status"]

    assert published() == ("late_paid", "healthy")
    leave_card(airflow, job("late"))
    assert published() == ("late", "unhealthy")
    for name in ("late", "late_paid/late_paid"):
        airflow.request("DELETE", f"{VALUES}?metricName={name}")
    airflow.request("DELETE", f"/api/v2/variables/{CARDS}late")


def test_the_form_takes_only_known_assets_and_columns(airflow):
    sources = {
        "plain": {"path": "/lake/a", "partition": {"day": "YYYY-MM-dd", "hr": "HH"}},
        "filtered": {"path": "/lake/a", "where": "classified = 1"},
        "guarded": {"path": "/lake/b", "options": {"password": "classified"}},
    }
    columns = {name: {"id": "int"} for name in sources}
    card = leave_card(airflow, job("lake", sources=sources), **columns)
    assert "classified" not in card.model_dump_json()
    ids = {name: asset.id for name, asset in card.assets.items()}
    pair = {"source": "id", "target": "id"}
    measure = {"name": "m", "source": ids["plain"], "target": ids["plain"], "match": [pair]}
    scheduled = {"name": "j", "measure": "m", "interval": 300, "source_partition": "YYYYMMdd-HH"}

    def status(method, path, body=None):
        return airflow.request(method, f"/griffin/form-{path}", json=body).status_code

    for bad in (
        {"source": "/lake/a"},
        {"target": ids["guarded"]},
        {"match": [pair | {"source": "id + 1"}]},
        {"match": [pair | {"op": "LIKE"}]},
        {"organization": "{{ 1 + 1 }}"},
        {"store": "other"},
    ):
        assert status("POST", "measure", measure | bad) == 400, bad
    assert [status("POST", "measure", measure) for _ in range(2)] == [201, 409]
    for bad in ({"source_partition": "'..'YYYY"}, {"start_after": -1}, {"name": "a/b"}):
        assert status("POST", "job", scheduled | bad) == 400, bad
    assert status("POST", "job", scheduled) == 201
    assert tiles(airflow)["j"] == "never"
    airflow.cli("dags", "reserialize")
    assert airflow.api("dags/j")["timetable_summary"] == "every 5m"
    assert status("PUT", "measure", measure | {"fail_below": 90}) == 200
    saved = json.loads(airflow.api("variables/griffin.form.job.j")["value"])["job"]
    assert saved["measures"][0]["health"]["fail_below"] == 90
    assert saved["sources"]["source"]["partition"] == {"day": "YYYYMMdd", "hr": "HH"}
    deleted = [
        status("DELETE", path) for path in ("measure?name=m", "job?name=j", "measure?name=m")
    ]
    assert deleted == [409, 204, 204]
    airflow.request("DELETE", f"/api/v2/variables/{CARDS}lake")
