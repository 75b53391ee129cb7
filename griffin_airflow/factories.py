"""The two front doors: a task group for a DAG of one's own, and whole DAGs from job files."""

import logging
import re
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, BaseOperator, Param, TaskGroup

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import GRIFFIN_KEYS, JobLike, job_from_document, load_job
from griffin_airflow.operators.broken_job import BrokenJobOperator
from griffin_airflow.operators.measure import GriffinMeasureOperator
from griffin_airflow.operators.streaming import GriffinStreamingOperator
from griffin_airflow.operators.tasks import FilePath, locate
from griffin_airflow.sensors.health import GriffinHealthSensor
from griffin_airflow.timetables import GriffinTimetable

log = logging.getLogger(__name__)
Arguments = dict[str, Any]
Attach = Callable[[Job], Any]
"""Makes a task, a list of tasks or a task group for a job's DAG, or None."""

TAG = "griffin"
_JOB_KEYS = {"measures", "sources", "schedule", *GRIFFIN_KEYS}
_RANGE = ("{{ params.start or '' }}", "{{ params.end or '' }}")
_TIME: Arguments = {"default": None, "type": ["null", "string"]}
_RANGE_FORM = {
    "start": Param(**_TIME, description="To measure a range: its start, such as 2026-01-31T15:00."),
    "end": Param(**_TIME, description="Its end, excluded. With no offset, in the job's time zone."),
    "skip_done": Param(False, type="boolean", description="Leave out windows that have results."),
}


class GriffinTaskGroup(TaskGroup):
    """`measure >> gate`. Other arguments, such as `window` or `store_conn_id`, go to both."""

    def __init__(
        self,
        group_id: str | None = None,
        *,
        job: JobLike,
        env: FilePath | None = None,
        dag: DAG | None = None,
        measure_args: Arguments | None = None,
        gate_args: Arguments | None = None,
        **task_args: Any,
    ) -> None:
        job, env = _located(job, env)
        loaded = job if isinstance(job, Job) else load_job(job, env)
        place: Arguments = {"dag": dag} if dag else {}
        super().__init__(group_id=group_id or as_id(loaded.name).replace(".", "_"), **place)
        shared = {"job": job, "env": env, "dag": self.dag, "task_group": self} | task_args
        self.measure, self.gate = _tasks(loaded, shared, measure_args, gate_args)


def create_dag(job: JobLike, env: FilePath | None = None, **options: Any) -> DAG:
    """A DAG that measures and gates a job on its schedule.

    `before` and `after` attach tasks before the measure and behind the gate. `measure_args` and
    `gate_args` go to those two tasks, and any other option to the DAG.
    """
    job, env = _located(job, env)
    return _dag(job if isinstance(job, Job) else load_job(job, env), job, env, **options)


def create_dags(
    folder: FilePath, env: FilePath | None = None, *, recursive: bool = False, **options: Any
) -> dict[str, DAG]:
    """`create_dag` for each job file in a folder, by DAG id.

    An import error would stop every DAG in the file, so a broken job becomes a DAG that fails.
    """
    root = locate(folder, _callers_folder())
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder of job files")
    given_env = locate(env, _callers_folder()) if env else None
    dags: dict[str, DAG] = {}
    files: dict[str, Path] = {}
    for path in sorted(root.rglob("*") if recursive else root.iterdir()):
        name = path.relative_to(root).as_posix()
        if not re.search(r"\.(ya?ml|json)$", name, re.IGNORECASE) or "/." in f"/{name}":
            continue
        try:
            if not (found := _job_in(path, given_env)):
                continue
            job, its_env = found
            if (first := files.setdefault(as_id(job.name), path)) != path:
                raise InputError(f"{path}: name: {job.name!r} is already the job in {first}")
        except Exception as error:
            text = str(error) if isinstance(error, InputError) else f"{path}: {error!r}"
            dag = broken_dag(name, text, options.get("default_args"))
        else:
            dag = _dag(job, path, its_env, **options)
        dags[dag.dag_id] = dag
    return dags


def _job_in(path: Path, env: Path | None) -> tuple[Job, Path | None] | None:
    """None for a file of another kind, such as an env.json or a suite of expectations."""
    document = read_document(path)
    if document is not None and not (isinstance(document, dict) and _JOB_KEYS & document.keys()):
        return None
    if not (document and GRIFFIN_KEYS & document.keys()):
        env = None
    elif not env and path.with_name("env.json").is_file():
        env = path.with_name("env.json")
    return job_from_document(document, str(path), path.parent, env), env


def _dag(
    job: Job,
    given: JobLike,
    env: FilePath | None,
    *,
    before: Attach | None = None,
    after: Attach | None = None,
    measure_args: Arguments | None = None,
    gate_args: Arguments | None = None,
    **dag_args: Any,
) -> DAG:
    start = job.schedule.starts_at if job.schedule else None
    has_history = not job.stream and (job.is_windowed or not job.spark_measures)
    defaults: Arguments = {
        "dag_id": as_id(job.name),
        "description": job.description and job.description[:2000],
        "schedule": GriffinTimetable.of(job),
        "start_date": start,
        "catchup": bool(start) and has_history,
        # Runs that measure one window again and again must store in order.
        "max_active_runs": 4 if job.run_grid == job.grid and not job.stream else 1,
    }
    tags = {TAG, *dag_args.get("tags", ()), *([job.organization[:100]] if job.organization else ())}
    options: Arguments = {**defaults, **dag_args, "tags": tags}
    with DAG(**options) as dag:
        shared: Arguments = {"job": given, "env": env}
        if has_history:
            shared["window"] = _RANGE
            measure_args = {"skip_done": "{{ params.skip_done }}"} | (measure_args or {})
        measure, gate = _tasks(job, shared, measure_args, gate_args)
        if before and (tasks := before(job)) is not None:
            (measure or gate).set_upstream(tasks)
        if after and (tasks := after(job)) is not None:
            gate.set_downstream(tasks)
    # Added last: the DAG would validate them, and each task copy them, at every parse.
    for name, param in _RANGE_FORM.items() if has_history else ():
        if name not in dag.params:
            dag.params[name] = param
    return dag


def _tasks(
    job: Job, shared: Arguments, measure_args: Arguments | None, gate_args: Arguments | None
) -> tuple[BaseOperator | None, GriffinHealthSensor]:
    """A job whose measures are all external has only its gate."""
    shared, measure_args = dict(shared), dict(measure_args or {})
    for name in ("spark_conn_id", "skip_done"):
        if name in shared:
            measure_args[name] = shared.pop(name)
    for name in ("store_conn_id", "window", "parameters"):  # The gate must look in the same place.
        if name in measure_args:
            shared[name] = measure_args[name]
    waiting: Arguments = {
        "deferrable": "mode" not in (gate_args or {}),
        "timeout": job.wait.timeout if job.wait else timedelta(days=1),
        "poke_interval": job.wait.interval if job.wait else 60,
    }
    if job.stream:  # Only a later run could add results, so with none the gate skips at once.
        waiting |= {"timeout": 0, "soft_fail": True}
    gate = GriffinHealthSensor(task_id="gate", own=True, **waiting | shared | (gate_args or {}))
    if not job.spark_measures:
        return None, gate
    arguments = shared | measure_args
    if job.stream:
        arguments.pop("window", None)
    operator = GriffinStreamingOperator if job.stream else GriffinMeasureOperator
    measure = operator(task_id="measure", **arguments)
    measure.set_downstream(gate)
    return measure, gate


def broken_dag(file_name: str, message: str, default_args: Arguments | None) -> DAG:
    log.warning("%s", message)
    with DAG(
        f"broken_job.{as_id(file_name)}"[:250],
        description=message[:2000],
        doc_md="".join(f"    {line}\n" for line in message.splitlines()),
        schedule=GriffinTimetable("1d"),  # Unlike `@daily`, it also runs at once.
        catchup=False,
        is_paused_upon_creation=False,
        tags={TAG, "broken"},
        default_args=default_args or {},
    ) as dag:
        BrokenJobOperator(task_id="report", doc=message)
    return dag


def as_id(name: str) -> str:
    return re.sub(r"[^\w.-]|\.(?=\.)", "_", name)


def _callers_folder() -> Path:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") == __name__:
        frame = frame.f_back
    return Path(frame.f_code.co_filename).parent


def _located(job: JobLike, env: FilePath | None) -> tuple[JobLike, Path | None]:
    folder = _callers_folder()
    return job if isinstance(job, Job) else locate(job, folder), locate(
        env, folder
    ) if env else None
