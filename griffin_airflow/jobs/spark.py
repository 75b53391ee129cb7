"""Where a job's Spark runs, and with what."""

from pydantic import Field, PositiveInt

from griffin_airflow.jobs.fields import Many, Model, Setting, Text


class SparkOptions(Model):
    conn_id: Text | None = None
    staging: Text | None = None
    conf: dict[Text, Setting] = Field(default_factory=dict)
    packages: Many[Text] = ()
    repositories: Many[Text] = ()
    jars: Many[Text] = ()
    fetch_connectors: bool = True
    driver_memory: Text | None = None
    executor_memory: Text | None = None
    executor_cores: PositiveInt | None = None
    num_executors: PositiveInt | None = None
