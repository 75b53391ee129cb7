"""One Airflow DAG for each job that was made in the dashboard's form."""

from griffin_airflow import create_form_dags

globals().update(create_form_dags())
