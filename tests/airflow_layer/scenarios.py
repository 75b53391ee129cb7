"""DAGs for the tests' Airflow. Most take their job from the run's configuration."""

import os
import signal
from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, CronPartitionTimetable

from griffin_airflow import (
    GriffinHealthSensor,
    GriffinMeasureOperator,
    OnWarning,
    create_dag,
    healthy_asset,
)
from griffin_airflow.macros import alert

ASKED = {"job": "{{ params.job }}", "window": "{{ params.window }}"}
PARAMS = {"job": "", "window": "2026-01-01T00:00"}
MODES = {
    "poke": {"poke_interval": 1},
    "deferred": {"poke_interval": 1, "deferrable": True},
    # Airflow fails a task that it reschedules before it has seen the last poke's process end.
    "reschedule": {"poke_interval": 12, "mode": "reschedule"},
}


class DiesBeforeStoring(GriffinMeasureOperator):
    def pre_execute(self, context):
        from griffin_airflow import runs

        if context["ti"].try_number == 1:
            runs.record = lambda *_: os.kill(os.getpid(), signal.SIGKILL)


def pipeline(dag_id, operator=GriffinMeasureOperator, window=ASKED["window"], **options):
    asked = ASKED | {"window": window}
    with DAG(dag_id, params=PARAMS):
        measure = operator(task_id="measure", retry_delay=timedelta(seconds=1), **asked, **options)
        gate = GriffinHealthSensor(task_id="gate", retries=2, **asked)
        measure >> gate >> EmptyOperator(task_id="publish")


pipeline("plain")
pipeline("ranged", window=("{{ params.start }}", "{{ params.end }}"))
pipeline("retried", retries=1)
pipeline("dies", DiesBeforeStoring, retries=1)
pipeline("impatient", execution_timeout=timedelta(seconds=10))

for name, timeout in (("gates", 300), ("hasty_gates", 1)):
    with DAG(name, params=PARAMS):
        for mode, options in MODES.items():
            GriffinHealthSensor(task_id=mode, soft_fail=True, timeout=timeout, **ASKED, **options)

with DAG("warns", params=PARAMS):
    GriffinHealthSensor(
        task_id="gate",
        on_success_callback=OnWarning(lambda context: print("ALERT", alert(context["ti"]))),
        **ASKED,
    )

create_dag(
    "../example_configs/volume.yaml",
    dag_id="backfilled",
    measure_args={"spark_conn_id": "connect"},
    # Only backfills and manual runs: a scheduled run would fall outside the lake.
    end_date=datetime(2026, 1, 2),
)

with DAG("follows_asset", schedule=healthy_asset("orders")):
    GriffinMeasureOperator(
        task_id="measure", job="../example_configs/freshness.yaml", spark_conn_id="connect"
    )

with DAG("partitioned", schedule=CronPartitionTimetable("0 0 1 1 *", timezone="UTC")):
    GriffinHealthSensor(task_id="gate", job="../example_configs/external.yaml", timeout=0)
