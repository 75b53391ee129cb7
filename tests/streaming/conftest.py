import pytest

from griffin_airflow.hooks.store import open_store
from tests.servers.kafka import kafka
from tests.streaming.streams import Streams


@pytest.fixture(scope="package")
def broker():
    with kafka() as running:
        yield running


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The default store, which a command that the test starts also finds."""
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "home"))
    with open_store(None) as opened:
        yield opened


@pytest.fixture
def streams(spark, broker, store, tmp_path):
    return Streams(spark, broker, store, tmp_path)
