"""`griffin publish` and `griffin anomalies`."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from griffin_airflow.cli.anomalies import anomalies
from griffin_airflow.cli.publish import publish
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.loading import load_job
from griffin_airflow.metrics.gate import decide

JOB = Path(__file__).parents[2] / "example_configs" / "external.yaml"
NEW_YEAR, DAY = 1_767_225_600_000, 86_400_000
COUNTS = [100, 101, 99, 100, 101, 99, 100, 25, 100]
ROWS = [f"2026-01-{day:02},{count}" for day, count in enumerate(COUNTS, 1)]
app = typer.Typer()
app.command()(anomalies)
app.command()(publish)


def griffin(*arguments, stdin=None):
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], stdin, catch_exceptions=False)
    return done.exit_code, [json.loads(line) for line in done.stdout.splitlines()]


def payment(day=0, **value):
    value = {"total": 1000, "miss": 0, "amount": 5} | value
    return {"name": "payments", "tmst": NEW_YEAR + day * DAY + 5000, "value": value}


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ({"miss": 5}, "healthy"),
        ({"miss": 6}, "unhealthy"),
        ({"amount": -1}, "unhealthy"),
        ({"total": 0}, "empty"),
    ],
)
def test_the_gate_finds_a_published_result(store, value, status):
    code, [line] = griffin("publish", "-", "--job", JOB, stdin=json.dumps(payment(**value)))
    assert (code, line["status"]) == (int(status != "healthy"), status)
    job = load_job(JOB)
    windows = [job.grid.window_at(datetime(2026, 1, 1, 12, tzinfo=UTC))]
    gate = decide(job, windows, store.read("billing", windows))
    assert (gate.is_open, gate.pending) == (status == "healthy", ())


def test_a_document_with_no_job_is_stored_under_its_name(store):
    document = payment(miss=3, by={"card": 0.5}) | {"metadata": {"applicationId": "app-1"}}
    assert griffin("publish", "-", stdin=json.dumps([document]))[0] == 0
    [result] = store.history("payments", "payments")
    assert result.figures.metrics == {"total": 1000, "miss": 3, "amount": 5, "by.card": 0.5}
    assert (result.window.tmst, result.application_id) == (document["tmst"], "app-1")


def test_the_latest_document_for_a_window_is_its_result(store):
    documents = [payment(amount=2) | {"tmst": NEW_YEAR + 9000}, payment(amount=1)]
    griffin("publish", "-", "--job", JOB, stdin=json.dumps(documents))
    assert [result.figures.metrics["amount"] for result in store.history("billing")] == [2]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (payment() | {"name": "paymnts"}, r"\('paymnts'\).*did you mean 'payments'"),
        (payment() | {"name": " "}, "name: may hold only"),
        ({"name": "payments", "value": {"a": 1}}, r"\('payments'\): tmst: is required"),
        (payment() | {"tmst": NEW_YEAR // 1000}, "looks like seconds"),
        (payment() | {"tmst": True}, "tmst: must"),
        (payment() | {"value": {}}, "value: must not be empty"),
        (payment(amount=float("nan")), "NaN"),
        (payment(miss=1001), "not between 0 and the total"),
        (payment(miss="few"), "value.miss: .*whole number"),
        (7, "must be a mapping"),
    ],
)
def test_a_bad_document_is_named_and_its_batch_is_not_stored(store, bad, message):
    with pytest.raises(InputError, match=f"document 2.*{message}"):
        griffin("publish", "-", "--job", JOB, stdin=json.dumps([payment(1), bad]))
    assert store.history("billing") == []


def test_a_broken_line_is_named(store):
    with pytest.raises(InputError, match="line 3: not valid JSON"):
        griffin("publish", "-", stdin=f"{json.dumps(payment())}\n\n{{oops}}\n")


def test_replaying_a_stored_metric(store):
    lines = [json.dumps(payment(day, total=count)) for day, count in enumerate(COUNTS)]
    _, published = griffin("publish", "-", "--job", JOB, stdin="\n".join(lines) + "\n")
    assert [line["status"] for line in published] == [*["healthy"] * 7, "unhealthy", "healthy"]
    _, [alert] = griffin("anomalies", JOB)
    assert (alert["row"], alert["value"]) == (7, 25)
    assert alert["low"] == published[7]["expected"][0]["low"]
    assert griffin("anomalies", JOB, "--direction", "up") == (0, [])


@pytest.mark.parametrize(
    ("lines", "options", "row"),
    [
        (["timestamp,value", *ROWS], [], 7),
        (["timestamp,value", *ROWS[::-1]], [], 1),
        (["\ufeffOrders", "", "Date; VALUE", ";", *(r.replace(",", "; ") for r in ROWS)], [], 7),
        (
            ["tmst,n", *(f"{NEW_YEAR + d * DAY},{n}" for d, n in enumerate(COUNTS))],
            ["--metric=n"],
            7,
        ),
        (
            ["timestamp;value", *(f"{d}.1.26;{n},0" for d, n in enumerate(COUNTS, 1))],
            ["--time-format=%d.%m.%y", "--decimal=,"],
            7,
        ),
    ],
)
def test_replaying_a_file(tmp_path, lines, options, row):
    (path := tmp_path / "series.csv").write_text("\r\n".join(lines), encoding="utf-8")
    code, [alert] = griffin("anomalies", path, *options)
    assert (code, alert["row"], alert["value"]) == (0, row, 25)
    assert 85 < alert["low"] < 99


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("timestamp,value\n", "no rows"),
        ("timestamp,value\n01/02/2026,1", "line 2: .*--time-format"),
        ("timestamp;value\n2026-01-01;1,234", "line 2: .*--decimal"),
        ("timestamp,value\n\n2026-01-01,1,5", "line 3: has 3 cells"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (path := tmp_path / "series.csv").write_text(text)
    with pytest.raises(InputError, match=rf"series\.csv.*{message}"):
        griffin("anomalies", path)
