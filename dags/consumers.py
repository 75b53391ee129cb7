"""Two DAGs that depend on the job `orders`, which another DAG measures."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from griffin_airflow import GriffinHealthSensor, healthy_asset

JOB = "../example_configs/orders.yaml"

# Waits for all 24 hours of yesterday, and names those that are bad or absent.
with DAG("daily_report", schedule="@daily", tags=["griffin"]):
    gate = GriffinHealthSensor(task_id="gate", job=JOB, deferrable=True, timeout=6 * 3600)
    gate >> EmptyOperator(task_id="report")

# Runs after each healthy hour. Its Griffin tasks take the window that the event carries.
with DAG("after_each_healthy_hour", schedule=healthy_asset("orders"), tags=["griffin"]):
    GriffinHealthSensor(task_id="gate", job=JOB) >> EmptyOperator(task_id="export")
