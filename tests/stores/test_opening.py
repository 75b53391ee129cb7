"""Which store a job gets."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from griffin_airflow import settings
from griffin_airflow.errors import InputError
from griffin_airflow.hooks.store import open_store
from tests.servers.postgres import PASSWORD
from tests.stores.samples import result


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    return tmp_path


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_environment_overrides_the_file(home, monkeypatch):
    assert settings.option("store_conn_id") is None
    (home / "airflow.cfg").write_text("[griffin]\nstore_conn_id = 100%\n")
    assert settings.option("store_conn_id") == "100%"
    monkeypatch.setenv("AIRFLOW__GRIFFIN__STORE_CONN_ID", "")
    assert settings.option("store_conn_id") is None


def test_the_default_is_a_file_and_needs_no_airflow(home):
    python(
        "import sys; from griffin_airflow.hooks.store import open_store\n"
        "from tests.stores.samples import result\n"
        "open_store().write([result()]); assert 'airflow' not in sys.modules"
    )
    with open_store() as store:
        assert store.history("orders") == [result()]
    with closing(sqlite3.connect(home / "griffin" / "results.db")) as database:
        assert database.execute("SELECT * FROM griffin_series").fetchall() == [("orders", "m")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AIRFLOW__CORE__EXECUTOR", "CeleryExecutor"),
        ("AIRFLOW__CORE__EXECUTOR", "LocalExecutor, pods:my.module.KubernetesExecutor"),
        ("AIRFLOW_IS_K8S_EXECUTOR_POD", "True"),
    ],
)
def test_the_default_refuses_tasks_on_other_machines(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=r"other machines.*store_conn_id"):
        open_store()


_TRY_CONNECTIONS = """
import asyncio, sys
from griffin_airflow.errors import GriffinError
from griffin_airflow.hooks.store import aopen_store, open_store
from tests.stores.samples import result

for name in (None, "pg", "es", "in_database", "absent", "web", "locked"):
    try:
        open_store(name).write([result(job="opened")])
        print(name, open_store(name).history("opened") == [result(job="opened")])
    except GriffinError as error:
        print(name, error)
    if name == "es":  # Only now, so that it is `open_store` that first imports Airflow.
        from airflow import settings
        from airflow.models import Connection
        from airflow.models.team import Team
        Connection.metadata.create_all(settings.engine, [Team.__table__, Connection.__table__])
        with settings.Session() as session:
            session.add(Connection("in_database", "sqlite", host=settings.AIRFLOW_HOME + "/b.db"))
            session.commit()
print("async", len(asyncio.run(aopen_store("pg")).history("opened")))
"""


@pytest.mark.slow
def test_connections_from_outside_airflow(home, monkeypatch, postgres_url, opensearch_url):
    postgres = postgres_url.replace("postgresql+psycopg", "postgres")
    connections = {
        "LITE": f"sqlite:///{home}/a.db",
        "PG": postgres,
        "ES": opensearch_url.replace("http", "elasticsearch") + "/http?index=opened",
        "WEB": json.dumps({"conn_type": "http", "password": PASSWORD}),
        "LOCKED": postgres.replace("griffin:", "stranger:"),
    }
    for name, connection in connections.items():
        monkeypatch.setenv(f"AIRFLOW_CONN_{name}", connection)
    monkeypatch.setenv("AIRFLOW__GRIFFIN__STORE_CONN_ID", "lite")
    done = python(_TRY_CONNECTIONS)
    *opened, absent, web, locked, from_trigger = done.stdout.splitlines()
    assert opened == ["None True", "pg True", "es True", "in_database True"]
    assert "'absent', which is not defined" in absent
    assert "is of type 'http'" in web
    assert "password authentication failed" in locked
    assert from_trigger == "async 1"
    assert PASSWORD not in done.stdout + done.stderr
    assert (home / "a.db").exists()
