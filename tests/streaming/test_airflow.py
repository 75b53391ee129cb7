"""The example's DAG, under a real Airflow and `spark-submit`."""

import json
import time

import pytest
from sqlalchemy import URL

from griffin_airflow.metrics.stores.sql import SqlStore
from tests.servers.airflow import airflow as real_airflow
from tests.servers.kafka import PASSWORD, USER
from tests.servers.spark import QUICK_START

pytestmark = pytest.mark.slow


def test_the_dag_measures_what_has_arrived_and_gates_it(broker, tmp_path):
    source, target = broker.topic("source"), broker.topic("target")
    fruit = [{"id": n, "name": "Fig", "color": "green", "time": "06:00"} for n in range(2)]
    # One miss in each minute, whichever of them the run's gate judges.
    times = [time.time() - 60 * minutes for minutes in range(4, 10)]
    broker.send(source, ((at, one) for at in times for one in fruit))
    broker.send(target, ((at, fruit[0]) for at in times))

    def prepare(dags):
        for other in set(dags.glob("*.py")) - {dags / "streaming.py"}:
            other.unlink()
        job = dags.parent / "example_configs" / "streaming" / "topics.yaml"
        text = job.read_text().replace("topics: source", f"topics: {source}")
        job.write_text(text.replace("topics: target", f"topics: {target}"))

    (tmp_path / "spark-defaults.conf").write_text(f"spark.driver.extraJavaOptions {QUICK_START}")
    with real_airflow(prepare, env={"SPARK_CONF_DIR": str(tmp_path)}) as airflow:
        login = {"login": USER, "password": PASSWORD, "host": broker.guarded_servers}
        extra = '{"security.protocol": "SASL_PLAINTEXT"}'
        airflow.connect("kafka_default", "kafka", extra=extra, **login)
        airflow.unpause("topics")
        [run, *_] = airflow.wait_for("a scheduled run", lambda: airflow.runs("topics"))
        run_id = run["dag_run_id"]
        states = airflow.finish("topics", run_id)
        log = airflow.log("topics", run_id, "measure")
        assert states == {"measure": "success", "gate": "failed"}, log[-3000:]
        assert "1 of 2 rows is bad" in airflow.log("topics", run_id, "gate")
        assert "word\\" not in log
        card = json.loads(airflow.api("variables/griffin.job.topics")["value"])
        assert set(card["assets"]["src"]["columns"]) == set(fruit[0])
        database = URL.create("sqlite", database=str(airflow.home / "griffin/results.db"))
        with SqlStore(database) as store:
            figures = [r.figures for r in store.history("topics", "copied") if r.figures.total]
        assert [(f.total, f.bad) for f in figures] == [(2, 1)] * 6
