import json
import logging
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import URL

from griffin_airflow.metrics.stores.sql import SqlStore
from tests.servers.airflow import airflow as real_airflow
from tests.servers.spark import QUICK_START, connect_server

# Before any test module imports Airflow, which would otherwise write to ~/airflow.
os.environ.setdefault(
    "AIRFLOW_HOME", str(Path(__file__).resolve().parents[2] / ".work" / "airflow")
)
# Importing Airflow raises the root logger to INFO, at which py4j chatters until the very exit.
logging.getLogger("py4j").setLevel(logging.WARNING)


@pytest.fixture(scope="session")
def connect_port():
    with connect_server() as port:
        yield port


@pytest.fixture(scope="package")
def airflow():
    """One for all tests here. Each DAG of scenarios.py is paused until a test triggers it."""

    def prepare(dags):
        shutil.copy(Path(__file__).with_name("scenarios.py"), dags)
        (dags.parent / "example_configs" / "typo.yaml").write_text(
            "name: typo\nmesures: []\nsources: {}"
        )

    with tempfile.TemporaryDirectory(prefix="griffin-spark-conf-") as folder:
        Path(folder, "spark-defaults.conf").write_text(
            f"spark.driver.extraJavaOptions {QUICK_START}"
        )
        env = {
            "SPARK_CONF_DIR": folder,
            "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.5",
            "AIRFLOW_CONN_PLANTED": json.dumps({"conn_type": "http", "password": "env-planted"}),
            # Without the virtual environment, as when a service manager starts Airflow.
            "PATH": os.pathsep.join([folder, *(p for p in os.get_exec_path() if ".venv" not in p)]),
        }
        with real_airflow(prepare, prefix="/team", env=env) as server:
            yield server


@pytest.fixture(scope="package")
def over_connect(airflow, connect_port):
    """The id of a connection. Runs through it start no JVM."""
    airflow.connect("connect", "spark_connect", host="127.0.0.1", port=connect_port)
    return "connect"


@pytest.fixture
def store(airflow):
    with SqlStore(URL.create("sqlite", database=str(airflow.home / "griffin/results.db"))) as store:
        yield store
