"""A job built in Python, in a task group, on Griffin's timetable, with a templated path."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from griffin_airflow import Completeness, GriffinTaskGroup, GriffinTimetable, Job, Source

PARTITION = "{{ macros.griffin.partition_path('YYYYMMdd-HH', data_interval_start) }}"

job = Job(
    name="emails",
    sources={"orders": Source(path=f"../.work/lake/orders/{PARTITION}")},
    measures=[Completeness(name="has_email", source="orders", columns=["email"])],
)

with DAG("emails", schedule=GriffinTimetable(interval=3600, start_after=300), tags=["griffin"]):
    GriffinTaskGroup("quality", job=job) >> EmptyOperator(task_id="send_newsletter")
