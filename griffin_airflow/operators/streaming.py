"""The task that measures what has arrived on a streaming job's topics, and then stops."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator, Context

from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Status
from griffin_airflow.operators.tasks import (
    FilePath,
    TaskJob,
    as_field,
    reporting,
    task_job,
    this_run,
)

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
        with reporting(context):
            job = task_job(context, self.job, self.env, self.parameters)
            if not job.stream:
                raise InputError(f"{job.where}: reads no topic; use GriffinMeasureOperator")
            return {"job": job.name, "statuses": self._run(context, job)}

    def on_kill(self) -> None:
        if self._round:
            self._round.close()

    def _run(self, context: Context, job: Job) -> dict[str, int]:
        from griffin_airflow.hooks.sources import sink_logins
        from griffin_airflow.hooks.staging import task_staging
        from griffin_airflow.hooks.store import open_store
        from griffin_airflow.hooks.stream_lock import own_checkpoint
        from griffin_airflow.hooks.stream_round import SubmittedRound
        from griffin_airflow.metrics.rounds import store_update
        from griffin_airflow.notifications.summary import describe

        self._round, logins = SubmittedRound(job, self.spark_conn_id), sink_logins(job)
        statuses: Counter[str] = Counter()
        errors: list[str] = []
        with (
            own_checkpoint(job) as checkpoint,
            open_store(self.store_conn_id or job.store) as store,
            task_staging(context, job) as staging,
            closing(self._round),
        ):
            for update in self._round.updates(checkpoint, staging):
                results = store_update(job, update, store, logins, this_run(context))
                statuses.update(result.status.value for result in results)
                errors += [describe(job, r) for r in results if r.status is Status.ERROR]
                for result in results[: len(update.revised)]:
                    self.log.info("%s", describe(job, result))
        if errors:
            raise MeasureError("\n  ".join([f"{job.name} could not be measured:", *errors[:10]]))
        return dict(statuses)
