"""Publishes metrics that a task computed, gates on them, and sends a summary if they are bad."""

from airflow.sdk import DAG, BaseNotifier, task

from griffin_airflow import GriffinHealthSensor, GriffinPublishOperator, OnWarning

JOB = "../example_configs/external.yaml"


class LogNotifier(BaseNotifier):
    """Needs no account. `SlackNotifier(text=...)` or any other takes the same template."""

    template_fields = ("text",)

    def __init__(self, text):
        super().__init__()
        self.text = text

    def notify(self, context):
        self.log.warning("ALERT %s", self.text)


@task
def reconcile(params=None):
    return {"name": "payments", "value": {"total": 1000, "miss": params["missed"], "amount": 52.5}}


with DAG("payments", schedule="@daily", params={"missed": 1}, tags=["griffin"]):
    publish = GriffinPublishOperator(task_id="publish", job=JOB, metrics=reconcile())
    publish >> GriffinHealthSensor(
        task_id="gate",
        job=JOB,
        on_failure_callback=LogNotifier("{{ macros.griffin.alert(ti) }}"),
        on_success_callback=OnWarning(LogNotifier("{{ macros.griffin.alert(ti) }}")),
    )
