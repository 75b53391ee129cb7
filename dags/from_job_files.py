"""One DAG for each job file in a folder, each with a task behind its gate."""

from airflow.providers.standard.operators.empty import EmptyOperator

from griffin_airflow import create_dags

globals().update(
    create_dags("../example_configs", after=lambda job: EmptyOperator(task_id="publish"))
)
