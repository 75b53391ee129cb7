"""`griffin check`, which loads neither Spark nor Airflow."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from griffin_airflow.cli.options import EnvFile
from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from griffin_airflow.jobs.job import Job

_RUNS_SHOWN = 3


def check(
    job_files: Annotated[list[Path], typer.Argument(metavar="JOB...", help="Job files.")],
    env: EnvFile = None,
) -> None:
    """Validate job files without starting Spark, and show their next runs and partitions."""
    from griffin_airflow.jobs.loading import load_job

    failed = False
    for path in job_files:
        try:
            job = load_job(path, env)
            _check_sql(job)
        except InputError as error:
            typer.echo(f"griffin: {error}", err=True)
            failed = True
        else:
            typer.echo(f"{path}: {job.name} is valid; it measures {', '.join(job.measure_names)}")
            typer.echo("\n".join(_next_runs(job)))
    raise typer.Exit(2 if failed else 0)


def _check_sql(job: "Job") -> None:
    from griffin_airflow.jobs.queries import syntax_problem

    for place, text in job.users_sql():
        if problem := syntax_problem(text):
            raise InputError(f"{job.where}: {place}: {problem}")


def _next_runs(job: "Job") -> Iterator[str]:
    from griffin_airflow.jobs.locations import describe

    now, grid = datetime.now(UTC), job.run_grid
    if job.stream:
        for name, kafka in job.topics.items():
            yield f"  {name} follows {', '.join(kafka.topics)} at {kafka.servers or kafka.conn_id}"
        return
    if not job.schedule:
        yield "  It has no schedule, so it runs when it is asked to."
    if not grid or not job.grid:
        return
    period = grid.window_before(now - job.start_after)
    if job.schedule and (first := job.schedule.starts_at) and first > period.start:
        period = grid.window_at(first)
    for _ in range(_RUNS_SHOWN if job.schedule else 1):
        window, due = job.grid.window_at(period.start), period.end + job.start_after
        when = "Now" if due <= now else f"At {due.astimezone(job.zone):%Y-%m-%d %H:%M:%S %Z}"
        yield f"  {when} it measures {window.describe(job.zone)}"
        for name, source in job.sources.items():
            if source.patterns:
                read = [describe(source, time) for time in source.partition_times(window, job.zone)]
                yield f"    {name}: {' ... '.join(dict.fromkeys([read[0], read[-1]]))}"
            elif source.time_column:
                span = source.span(window, job.zone).describe(job.zone)
                yield f"    {name}: {source.time_column} from {span}"
        period = grid.window_at(period.end)
