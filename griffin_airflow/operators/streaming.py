"""The task that measures what has arrived on a streaming job's topics, and then stops."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator, Context

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import INSTANT, Window
from griffin_airflow.metrics.results import Result
from griffin_airflow.operators.dashboard import ResultLink, link_to, with_card
from griffin_airflow.operators.periods import run_periods
from griffin_airflow.operators.tasks import (
    FilePath,
    TaskJob,
    as_field,
    reporting,
    task_job,
    this_run,
)
from griffin_airflow.sensors.health import GriffinHealthSensor

if TYPE_CHECKING:
    from griffin_airflow.hooks.stream_round import SubmittedRound


class GriffinStreamingOperator(BaseOperator):
    """Runs one round from the job's checkpoint. Bad data does not fail it.

    :param job: A job file, a `Job`, or a job's keys as a dict.
    :param env: The env.json that goes with a Griffin file.
    :param parameters: Values for `{{ parameters.NAME }}` in the job.
    :param spark_conn_id: Replaces the job's `spark.conn_id`.
    :param store_conn_id: Replaces the job's `store`.
    """

    template_fields: Sequence[str] = ("job", "env", "parameters", "spark_conn_id", "store_conn_id")
    operator_extra_links = (ResultLink(),)
    ui_color = "#fde8c8"

    def __init__(
        self,
        *,
        job: TaskJob,
        env: FilePath | None = None,
        parameters: dict[str, Any] | None = None,
        spark_conn_id: str | None = None,
        store_conn_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        one_at_a_time: dict[str, Any] = {"max_active_tis_per_dag": 1}
        super().__init__(**kwargs | one_at_a_time)
        self.job = as_field(job)
        self.env = as_field(env)
        self.parameters = parameters
        self.spark_conn_id = spark_conn_id
        self.store_conn_id = store_conn_id
        self._round: SubmittedRound | None = None

    def execute(self, context: Context) -> dict[str, Any]:
        return self.measure(context)

    def measure(self, context: Context, event: Any = None) -> dict[str, Any]:
        with reporting(context):
            job = task_job(context, self.job, self.env, self.parameters)
            if not job.stream:
                raise InputError(f"{job.where}: reads no topic; use GriffinMeasureOperator")
            end = run_periods(context, job)[-1].end
            last = job.stream.grid.window_at(end - INSTANT)
            link_to(context, job, last)
            self._wait_until_final(job, last)
            return {"job": job.name, "statuses": self._run(context, job)}

    def on_kill(self) -> None:
        if self._round:
            self._round.close()

    def _wait_until_final(self, job: Job, last: Window) -> None:
        """A gate that does not wait would skip a provisional period, and never judge it."""
        from airflow.providers.standard.triggers.temporal import DateTimeTrigger

        gates = (task for task in self.downstream_list if isinstance(task, GriffinHealthSensor))
        if any(not gate.timeout for gate in gates) and job.is_open(last, datetime.now(UTC)):
            trigger = DateTimeTrigger(last.end + job.start_after)
            self.defer(trigger=trigger, method_name="measure")

    def _run(self, context: Context, job: Job) -> dict[str, int]:
        from griffin_airflow.hooks.sources import sink_logins
        from griffin_airflow.hooks.staging import task_staging
        from griffin_airflow.hooks.store import open_store
        from griffin_airflow.hooks.stream_lock import own_checkpoint
        from griffin_airflow.hooks.stream_round import SubmittedRound
        from griffin_airflow.metrics.rounds import Update, store_update
        from griffin_airflow.notifications.summary import describe
        from griffin_airflow.operators.outcome import count_statuses

        self._round, logins = SubmittedRound(job, self.spark_conn_id), sink_logins(job)

        def stored(update: Update) -> list[Result]:
            results = store_update(job, update, store, logins, this_run(context))
            for result in results[: len(update.revised)]:
                self.log.info("%s", describe(job, result))
            return results

        with (
            own_checkpoint(job) as checkpoint,
            open_store(self.store_conn_id or job.store) as store,
            task_staging(context, job) as staging,
            closing(self._round),
        ):
            batches = map(stored, self._round.updates(checkpoint, staging))
            return count_statuses(job, with_card(context, job, self.store_conn_id, batches))
