import pytest

from griffin_airflow.metrics.stores.sql import SqlStore


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The one that the command line opens by default."""
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__GRIFFIN__STORE_CONN_ID", "")
    with SqlStore(f"sqlite:///{tmp_path}/griffin/results.db") as store:
        yield store
