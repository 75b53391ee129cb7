from functools import partial
from uuid import uuid4

import pytest
import sqlalchemy

from griffin_airflow.metrics.stores.elasticsearch import ElasticsearchStore
from griffin_airflow.metrics.stores.elasticsearch_client import Server
from griffin_airflow.metrics.stores.sql import SqlStore

SERVERS = [pytest.param(kind, marks=pytest.mark.slow) for kind in ("postgres", "opensearch")]


@pytest.fixture(params=["sqlite", *SERVERS])
def kind(request):
    return request.param


@pytest.fixture
def connect(kind, request, tmp_path):
    """Opens one fresh store as often as it is called, in any process."""
    name = f"test_{uuid4().hex}"
    if kind == "sqlite":
        return partial(SqlStore, f"sqlite:///{tmp_path}/new/results.db")
    url = request.getfixturevalue(f"{kind}_url")
    if kind == "opensearch":
        return partial(ElasticsearchStore, Server(url=url, index=name))
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as database:
        database.exec_driver_sql(f"CREATE SCHEMA {name}")
    return partial(SqlStore, f"{url}?options=-csearch_path%3D{name}")


@pytest.fixture
def store(connect):
    with connect() as store:
        yield store
