"""The operator and the sensor in a daily DAG, where an hourly job measures and gates 24 hours."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from griffin_airflow import GriffinHealthSensor, GriffinMeasureOperator

JOB = "../example_configs/duplication.yaml"

with DAG("daily_load", schedule="@daily", tags=["griffin"]):
    (
        EmptyOperator(task_id="load")
        >> GriffinMeasureOperator(task_id="measure", job=JOB, retries=2)
        >> GriffinHealthSensor(task_id="gate", job=JOB)
        >> EmptyOperator(task_id="publish")
    )
