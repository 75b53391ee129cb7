"""The task that measures a job on Spark and stores the results."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator, Context

from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result, Status
from griffin_airflow.operators.dashboard import ResultLink, link_to, with_card
from griffin_airflow.operators.periods import (
    AskedWindow,
    as_json,
    asked_period,
    run_periods,
    windows_of,
)
from griffin_airflow.operators.tasks import (
    FilePath,
    TaskJob,
    as_field,
    reporting,
    task_job,
    this_run,
)

if TYPE_CHECKING:
    from griffin_airflow.hooks.spark import Application


class GriffinMeasureOperator(BaseOperator):
    """Measures the run's windows. Bad data does not fail it: that is the gate's work.

    :param job: A job file, a `Job`, or a job's keys as a dict.
    :param env: The env.json that goes with a Griffin file.
    :param window: A time inside the window to measure, or a start and an end.
    :param parameters: Values for `{{ parameters.NAME }}` in the job.
    :param skip_done: Leave out the windows that already have results.
    :param spark_conn_id: Replaces the job's `spark.conn_id`.
    :param store_conn_id: Replaces the job's `store`.
    """

    template_fields: Sequence[str] = (
        "job", "env", "window", "parameters", "skip_done", "spark_conn_id", "store_conn_id",
    )  # fmt: skip
    operator_extra_links = (ResultLink(),)
    ui_color = "#fde8c8"

    def __init__(
        self,
        *,
        job: TaskJob,
        env: FilePath | None = None,
        window: AskedWindow = None,
        parameters: dict[str, Any] | None = None,
        skip_done: bool | str = False,
        spark_conn_id: str | None = None,
        store_conn_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.job = as_field(job)
        self.env = as_field(env)
        self.window = window
        self.parameters = parameters
        self.skip_done = skip_done
        self.spark_conn_id = spark_conn_id
        self.store_conn_id = store_conn_id
        self._application: Application | None = None

    def execute(self, context: Context) -> dict[str, Any]:
        return self.measure(context, may_wait=True)

    def measure(
        self, context: Context, event: Any = None, may_wait: bool = False
    ) -> dict[str, Any]:
        """After a wait that timed out it measures anyway, which stores the window as missing."""
        from griffin_airflow.runs import refuse_unwindowed_backfill

        with reporting(context):
            if event and (error := event.get("error")):
                raise MeasureError(error)
            job = task_job(context, self.job, self.env, self.parameters)
            if not job.spark_measures:
                raise InputError(f"{job.where}: has only external measures, which are published")
            windows = windows_of(job, run_periods(context, job, self.window))
            link_to(context, job, windows[-1])
            asked = asked_period(job, self.window)
            is_range = bool(asked and asked.start < asked.end)
            is_backfill = context["dag_run"].run_type == "backfill"
            if is_range or is_backfill:
                refuse_unwindowed_backfill(job)
            if may_wait and not is_backfill and not (is_range and len(windows) > 1):
                self._wait_for_data(job, windows)
            statuses = self._run(context, job, windows)
        period = Window(windows[0].start, windows[-1].end)
        return {"job": job.name, "window": as_json(period), "statuses": statuses}

    def on_kill(self) -> None:
        if self._application:
            self._application.kill()

    def _part_to_run(self, job: Job) -> Job:
        return job

    def _wait_for_data(self, job: Job, windows: Sequence[Window]) -> None:
        from griffin_airflow.triggers.data import DataTrigger

        if job.wait:
            trigger = DataTrigger.of(job, windows, job.wait)
            if absent := trigger.first_absent():
                self.log.info("Waiting for %s", absent)
                self.defer(trigger=trigger, method_name="measure", timeout=trigger.backstop)

    def _run(self, context: Context, job: Job, windows: Sequence[Window]) -> dict[str, int]:
        from griffin_airflow.hooks.spark import spark_application
        from griffin_airflow.hooks.staging import task_staging
        from griffin_airflow.hooks.store import open_store
        from griffin_airflow.operators.measurer import StagedMeasurer
        from griffin_airflow.operators.outcome import count_statuses
        from griffin_airflow.runs import run_job, without_results

        whole, job = job, self._part_to_run(job)
        self._application = spark_application(job, self.spark_conn_id)
        with (
            open_store(self.store_conn_id or job.store) as store,
            task_staging(context, job) as staging,
            closing(StagedMeasurer(job, self._application, staging, store)) as measurer,
        ):
            if str(self.skip_done).lower() == "true":
                asked, windows = len(windows), without_results(job, windows, store)
                self.log.info("Skipping %d windows that have results", asked - len(windows))
            batches = run_job(job, windows, store, measurer, this_run(context))
            batches = with_card(context, whole, self.store_conn_id, batches)
            return count_statuses(job, self._logged(job, len(windows), batches))

    def _logged(
        self, job: Job, windows: int, batches: Iterator[list[Result]]
    ) -> Iterator[list[Result]]:
        from griffin_airflow.notifications.summary import describe

        done = 0
        for results in batches:
            done += len({result.window for result in results})
            for result in results:
                if windows == 1 or result.status is not Status.HEALTHY:
                    self.log.info("%s", describe(job, result))
            self.log.info("Stored %d of %d windows", done, windows)
            yield results
