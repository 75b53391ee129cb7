"""What a streaming job may say, and the DAG that it becomes."""

from datetime import timedelta

import pytest

from griffin_airflow.errors import InputError
from griffin_airflow.hooks.sources import source_connections
from griffin_airflow.jobs.loading import job_from_document
from tests.streaming.streams import job_document


def load(folder, source=(), kafka=(), **stream):
    document = job_document("127.0.0.1:9092", "source", "target", **stream)
    document["sources"]["src"]["kafka"].update(kafka)
    document["sources"]["src"].update(source)
    return job_from_document(document, "job.yaml", folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kafka": {"servers": None}}, "give a `conn_id`, or the `servers`"),
        ({"kafka": {"config": {"ssl.key.password": "x"}}}, "belongs in the connection"),
        ({"kafka": {"config": {"group.id": "x"}}}, "Spark sets group.id itself"),
        ({"source": {"time_column": "at"}}, "windows come from Kafka's timestamps"),
        ({"source": {"time_range": "30d"}}, "spans over 2,000 windows"),
        ({"source": {"path": "a.csv"}}, "give exactly one of"),
        ({"window": "500ms"}, "must be whole seconds"),
    ],
)
def test_a_bad_job_is_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **changes)


def test_a_run_starts_once_its_period_can_be_final(tmp_path):
    job = load(tmp_path, source={"time_range": 35}, delay=5, every=25)
    assert job.start_after == timedelta(seconds=45)
    assert job.run_grid.step == timedelta(seconds=30)


def test_a_batch_task_refuses_a_streaming_job(tmp_path):
    with pytest.raises(InputError, match="use GriffinStreamingOperator"):
        source_connections(load(tmp_path))
