"""A long range is stored batch by batch, and a second try measures only what it must."""

import os
from contextlib import closing
from unittest.mock import patch

import pytest
from sqlalchemy import URL

from demo.lake import build
from griffin_airflow.hooks.spark import spark_application
from griffin_airflow.hooks.staging import Staging
from griffin_airflow.jobs.job import WINDOWS_PER_BATCH
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.stores.sql import SqlStore
from griffin_airflow.operators.measurer import StagedMeasurer
from griffin_airflow.runs import run_job
from tests.lake import Lake, hour, hourly


@pytest.mark.slow
def test_a_retry_keeps_its_batches_but_never_overwrites_a_newer_result(connect_port, tmp_path):
    build(tmp_path, hours=2)
    job = Lake(None, tmp_path).job({"orders": hourly("orders")}, [{"type": "volume"}])
    windows = [hour(n) for n in range(WINDOWS_PER_BATCH + 3)]

    def measurer(series, try_number):
        staging = Staging(str(tmp_path / "staging [1]"), series, try_number)
        return closing(StagedMeasurer(job, spark_application(job), staging, store))

    with (
        patch.dict(os.environ, SPARK_REMOTE=f"sc://127.0.0.1:{connect_port}"),
        SqlStore(URL.create("sqlite", database=str(tmp_path / "results.db"))) as store,
    ):
        with measurer("task", 1) as first:
            unpushed = list(first(windows))
        assert [len(batch) for batch in unpushed] == [WINDOWS_PER_BATCH, 3]
        with measurer("another task", 1) as other:
            [newer] = record(job, *other([hour(1)]), store)
        with measurer("task", 2) as second:
            list(run_job(job, windows, store, second))
        stored = store.history(job.name)

    assert [result.window for result in stored] == windows
    assert stored[0].measured_at == unpushed[0][0].measured_at
    assert stored[-1].measured_at == unpushed[-1][-1].measured_at
    assert stored[1].measured_at > newer.measured_at
