"""The task that stores metrics which were computed elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow.sdk import BaseOperator, Context

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.windows import Window
from griffin_airflow.operators.dashboard import ResultLink, leave_card, link_to
from griffin_airflow.operators.periods import AskedWindow, as_json, run_periods, windows_of
from griffin_airflow.operators.tasks import (
    FilePath,
    TaskJob,
    as_field,
    reporting,
    task_job,
    this_run,
)


class GriffinPublishOperator(BaseOperator):
    """Judges and stores `{name, tmst, value}` documents. It needs no Spark.

    :param metrics: One document or a list, as values, JSON text or another task's output.
        A document with no `tmst` belongs to the run's window.
    :param job: The job that declares them as external measures, with their thresholds.
    """

    template_fields: Sequence[str] = ("metrics", "job", "env", "window", "store_conn_id")
    operator_extra_links = (ResultLink(),)
    ui_color = "#fde8c8"

    def __init__(
        self,
        *,
        metrics: Any,
        job: TaskJob | None = None,
        env: FilePath | None = None,
        window: AskedWindow = None,
        store_conn_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.metrics = metrics
        self.job = as_field(job)
        self.env = as_field(env)
        self.window = window
        self.store_conn_id = store_conn_id

    def execute(self, context: Context) -> list[dict[str, Any]]:
        from griffin_airflow.hooks.store import open_store
        from griffin_airflow.metrics.publishing import job_of_its_own, parse_documents, publish

        with reporting(context):
            origin, documents = f"metrics of {self.task_id}", self.metrics
            if isinstance(documents, str):
                documents = parse_documents(documents.encode(), origin)
            listed = list(documents) if isinstance(documents, Sequence) else [documents]
            job = task_job(context, self.job, self.env, None) if self.job else None
            timed_by = job or job_of_its_own("published")
            windows = windows_of(timed_by, run_periods(context, timed_by, self.window))
            dated = [_dated(document, windows, origin) for document in listed]
            # With no grid, one document for each measure goes where the run's gate will look.
            names = [d.get("name") for d in dated if isinstance(d, Mapping)]
            is_series = len(set(map(str, names))) < len(names)
            window = None if is_series else windows[0]
            with open_store(self.store_conn_id or timed_by.store) as store:
                run = this_run(context)
                results = publish(dated, store, job=job, window=window, run=run, origin=origin)
            if job:
                leave_card(context, job, self.store_conn_id)
            link_to(context, job or job_of_its_own(results[-1].job), results[-1].window)
        return [
            {"measure": r.measure, "window": as_json(r.window), "status": r.status.value}
            for r in results
        ]


def _dated(document: Any, windows: Sequence[Window], origin: str) -> Any:
    if not isinstance(document, Mapping) or "tmst" in document:
        return document
    if len(windows) > 1:
        raise InputError(f"{origin}: the run covers {len(windows)} windows, so give each a `tmst`")
    return {**document, "tmst": windows[0].tmst}
