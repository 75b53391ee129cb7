"""What every task of ours does: find its job, name its run, and report what went wrong."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowFailException
from jinja2 import TemplateError

from griffin_airflow.errors import GriffinError, InputError
from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import JobLike, anchored, job_from_document, load_job
from griffin_airflow.macros import ALERT_KEY
from griffin_airflow.metrics.results import Run

TaskJob = JobLike | dict[str, Any]
FilePath = str | os.PathLike[str]


def as_field(value: Any) -> Any:
    """Airflow renders and stores a path only as text."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def locate(path: FilePath, dag_folder: FilePath) -> Path:
    """A relative path starts at the DAG file's folder, unless only the current folder has it."""
    beside = Path(dag_folder, path)
    return (Path(path) if Path(path).exists() and not beside.exists() else beside).absolute()


def task_job(
    context: Context, job: TaskJob, env: FilePath | None, parameters: Mapping[str, Any] | None
) -> Job:
    """The job, with each of its values that holds `{{` rendered as a template."""
    dag = context["dag"]
    folder = Path(dag.fileloc).parent
    env = locate(env, folder) if env else None
    if isinstance(job, dict):  # Airflow has rendered it, as it does any templated field.
        return job_from_document(job, f"job of {context['ti'].task_id}", folder, env)
    if isinstance(job, Job):
        document, origin = job.model_dump(mode="json"), job.where
    else:
        job = locate(job, folder)
        document, origin, folder = read_document(job), str(job), job.parent
    templates = dag.get_template_env(force_sandboxed=True)
    variables = {**context, "parameters": parameters or {}}

    def render(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: render(item) for key, item in value.items()}
        if isinstance(value, list):
            return [render(item) for item in value]
        if not (isinstance(value, str) and "{{" in value):
            return value
        try:
            return templates.from_string(value).render(variables)
        except (TemplateError, ValueError) as error:
            raise InputError(f"{origin}: the template {value!r}: {error}") from None

    rendered = render(document)
    if rendered == document:  # The job itself, since its dump leaves secrets out.
        return anchored(job, folder) if isinstance(job, Job) else load_job(job, env)
    loaded = job_from_document(rendered, origin, folder, env)
    return loaded.model_copy(update={"file": job.file}) if isinstance(job, Job) else loaded


def this_run(context: Context) -> Run:
    ti = context["ti"]
    return Run(dag_id=ti.dag_id, run_id=ti.run_id, task_id=ti.task_id)


def leave_alert(context: Context, text: str) -> None:
    """For `macros.griffin.alert`, which a notifier renders once the task has ended."""
    context["ti"].xcom_push(ALERT_KEY, text)


@contextmanager
def reporting(context: Context) -> Iterator[None]:
    """Our errors become the task's alert, and bad input is not tried again."""
    try:
        yield
    except GriffinError as error:
        leave_alert(context, str(error))
        if isinstance(error, InputError):
            raise AirflowFailException(str(error)) from None
        raise
