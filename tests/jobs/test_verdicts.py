"""Thresholds, bounds and the gate."""

from datetime import UTC, datetime

import pytest

from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.documents import griffin_document
from griffin_airflow.metrics.gate import decide
from griffin_airflow.metrics.health import judge
from griffin_airflow.metrics.results import Figures, Measurement
from tests.lake import hour


def job_of(health=None, **more):
    measure = {"name": "m", "type": "completeness", "source": "src", "columns": "a"}
    measures = [measure | {"health": health or {}}]
    return Job(name="job", sources={"src": {"path": "/t"}}, measures=measures, **more)


def result_of(job, total=1, bad=0, n=0, metrics=None, **more):
    figures = Figures(total=total, bad=bad, metrics=metrics or {}, causes={"a": bad})
    now = datetime.now(UTC)
    return judge(
        job, Measurement(measure="m", window=hour(n), measured_at=now, figures=figures, **more)
    )


@pytest.mark.parametrize(
    ("health", "total", "bad", "status"),
    [
        ({}, 10**9, 1, "unhealthy"),
        ({"fail_below": 100}, 10**6, 1, "unhealthy"),
        ({"fail_below": 99.9}, 1000, 1, "healthy"),
        ({"fail_below": 99.9}, 999, 1, "unhealthy"),
        ({"fail_below": 57.7}, 1000, 423, "healthy"),
        ({"fail_below": 90, "warn_below": 100}, 10, 1, "warning"),
        (
            {"fail_below": 0, "bounds": {"causes.a": {"max": 1, "severity": "warn"}}},
            9,
            2,
            "warning",
        ),
    ],
)
def test_thresholds_are_judged_before_rounding(health, total, bad, status):
    result = result_of(job_of(health), total, bad)
    assert result.status == status
    assert float(result.figures.score_text.rstrip("%")) < 100


@pytest.mark.parametrize(
    ("metrics", "status"),
    [({"x.avg": 5}, "healthy"), ({"x.avg": 5.1}, "unhealthy"), ({"x.avg": None}, "unhealthy"),
     ({"y.avg": 1}, "error")],
)  # fmt: skip
def test_a_bound_on_a_metric_with_no_value_never_passes(metrics, status):
    assert result_of(job_of({"bounds": {"x.avg": {"max": 5}}}), metrics=metrics).status == status


def test_one_bad_group_makes_the_result_unhealthy():
    groups = [Figures(total=1, bad=1, group={"shop": "a"}), Figures(total=99, bad=0)]
    result = result_of(job_of({"fail_below": 90}), 100, 1, groups=groups)
    assert result.status == "unhealthy" and result.verdict.reasons[0].startswith("group shop=a: 1")


def test_the_gate_names_what_is_bad_and_what_is_absent():
    job = job_of()
    stored = [
        result_of(job, n=0),
        result_of(job, 2, 1, n=1),
        result_of(job, n=2).model_copy(update={"measuring": True}),
        result_of(job, n=3, provisional=True),
        result_of(job, n=9),
    ]
    gate = decide(job, [hour(n) for n in range(5)], stored)
    assert gate.failures == (
        "2026-01-01 01:00 to 02:00 UTC, m: unhealthy: 1 of 2 rows is bad: 50% is below 100% (a: 1)",
    )
    assert [line[11:13] for line in gate.pending] == ["02", "03", "04"]
    assert decide(job, [hour(0), hour(3)], stored, accept_provisional=True).is_open


@pytest.mark.parametrize("problem", ["empty", "missing", "error"])
@pytest.mark.parametrize("allow_empty", [False, True])
def test_only_empty_can_be_allowed(problem, allow_empty):
    job = job_of(allow_empty=allow_empty)
    gate = decide(job, [hour(0)], [result_of(job, problem=problem)])
    assert gate.is_open == (allow_empty and problem == "empty")


def test_numbers_are_written_as_spark_writes_them(spark):
    values = [0.0, 5.0, 0.001, 0.00099, 9999999.5, 1e7, 400000002.8, -1.5e-9, 1e22]
    document = griffin_document(result_of(job_of(), metrics={str(v): v for v in values}))
    expected = spark.sql("select " + ", ".join(f"string({value!r}D)" for value in values)).first()
    assert [metric["metric_value"] for metric in document["metrics"]] == list(expected)
