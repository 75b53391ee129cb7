"""What tasks tell the dashboard, and what it makes of that."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from griffin_airflow import Job
from griffin_airflow.dashboard import history
from griffin_airflow.dashboard.cards import CARDS, Card
from griffin_airflow.dashboard.jobs import JobView
from griffin_airflow.metrics.results import Figures, Verdict
from griffin_airflow.metrics.stores.sql import SqlStore
from griffin_airflow.operators.dashboard import leave_card
from tests.stores.samples import START, result
from tests.streaming.streams import job_document


@pytest.fixture
def store(tmp_path):
    with SqlStore(f"sqlite:///{tmp_path}/results.db") as opened:
        yield opened


def job_of(**more):
    measures = [{"name": "m", "type": "volume", "source": "s"}]
    return Job(name="orders", sources={"s": {"path": "/lake"}}, measures=measures, **more)


@pytest.mark.parametrize(
    "spark",
    [
        {"repositories": "https://me:planted@example.org/maven"},
        {"jars": "https://example.org/a.jar?sig=planted"},
        {"conf": {"spark.driver.extraJavaOptions": "-Djavax.net.ssl.trustStorePassword=planted"}},
        {"conf": {"spark.hadoop.fs.s3a.secret.key": "planted"}},
    ],
)
def test_a_card_holds_no_secret(spark):
    assert "planted" not in Card.of(job_of(spark=spark), "dag", None).model_dump_json()


@pytest.mark.parametrize(("started", "is_shown"), [(-1, False), (1, True)])
def test_a_job_file_can_take_the_name_of_a_deleted_form_job(monkeypatch, started, is_shown):
    retired = Card.of(job_of(), "orders", None).model_copy(update={"retired_at": START})
    saved = {CARDS + "orders": retired.model_dump_json()}
    variables = SimpleNamespace(get=saved.get, set=lambda key, text, **_: saved.update({key: text}))
    monkeypatch.setattr("griffin_airflow.operators.dashboard.Variable", variables)
    ti = SimpleNamespace(dag_id="orders", start_date=START + timedelta(seconds=started))
    leave_card({"ti": ti}, job_of(), None)
    assert (Card.model_validate_json(saved[CARDS + "orders"]).retired_at is None) == is_shown


def test_no_chart_rounds_a_bad_row_away(store):
    stored = [result(bad, figures=Figures(total=10**9, bad=bad)) for bad in (0, 1)]
    store.write(stored)
    [view] = JobView("orders", latest={"m": stored[1]}).measures
    assert history.chart(store, view, history.Period())["value"] == [100, 99.9999]


@pytest.mark.parametrize(
    ("statuses", "state"),
    [
        (["unhealthy", "healthy", "empty"], "unhealthy"),
        (["healthy", "empty", "empty"], "healthy"),
        (["empty", "empty", "empty"], "empty"),
    ],
)
def test_a_stream_shows_what_its_last_gate_judged(store, statuses, state):
    job = Job(**job_document("127.0.0.1:9092", "source", "target", every="1d"))
    view = JobView("job", Card.of(job, "job", None))
    last = job.stream.number_at(view.due_round.end)
    stored = [
        result(0, "copied", "job", window=job.stream.numbered(n), verdict=Verdict(status=status))
        for n, status in enumerate([*statuses, "warning"], last - 3)
    ]
    store.write(stored)
    view.latest["copied"] = history.as_gated(store, stored[-1], view.due_round)
    assert view.state == state
