"""What the streaming task decides before it starts Spark."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import TaskDeferred

from griffin_airflow import GriffinTaskGroup, Job
from griffin_airflow.errors import InputError
from griffin_airflow.hooks.stream_round import SubmittedRound
from tests.streaming.streams import job_document


def job_of(**stream):
    return Job(**job_document("127.0.0.1:9092", "source", "target", **stream))


def test_in_a_users_dag_the_round_waits_until_its_gate_can_judge():
    with DAG("hourly", schedule="@hourly") as dag:
        group = GriffinTaskGroup(job=job_of(delay="1h"))
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    run = SimpleNamespace(run_type="scheduled", data_interval_start=end, data_interval_end=end)
    context = {"dag": dag, "dag_run": run, "ti": SimpleNamespace(task=group.measure)}
    with pytest.raises(TaskDeferred) as deferred:
        group.measure.execute(context)
    assert deferred.value.trigger.moment == end + timedelta(hours=1, seconds=40)


def test_the_default_checkpoint_is_refused_where_tasks_move_between_machines(monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", "CeleryExecutor")
    SubmittedRound(job_of(checkpoint="/shared"), None)
    with pytest.raises(InputError, match=r"with CeleryExecutor.*give a `stream\.checkpoint`"):
        SubmittedRound(job_of(checkpoint=None), None)
