"""`griffin run`."""

import importlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from griffin_airflow.cli.options import (
    At,
    EnvFile,
    From,
    JobFile,
    Json,
    StoreId,
    To,
    asked_period,
    asked_windows,
)
from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from griffin_airflow.jobs.job import Job
    from griffin_airflow.jobs.windows import Window
    from griffin_airflow.metrics.results import Measurement, Result, Status


def run(
    job_file: JobFile,
    env: EnvFile = None,
    at: At = None,
    start: From = None,
    end: To = None,
    skip_done: Annotated[
        bool, typer.Option("--skip-done", help="Leave out windows that have a result, to resume.")
    ] = False,
    once: Annotated[
        bool, typer.Option("--once", help="Stop a streaming job after what has arrived.")
    ] = False,
    store_id: StoreId = None,
    as_json: Json = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Spark's own log.")] = False,
) -> None:
    """Measure a job, store the results and print them. By default, its newest closed window."""
    from griffin_airflow.hooks.sources import refuse_cleartext, source_connections
    from griffin_airflow.hooks.store import open_store
    from griffin_airflow.jobs.loading import load_job
    from griffin_airflow.runs import refuse_unwindowed_backfill, run_job, without_results

    job = load_job(job_file, env)
    if job.stream:
        from griffin_airflow.cli.stream import follow

        if at or start or end or skip_done:
            raise InputError(f"{job.where}: a streaming job resumes where it stopped; give no time")
        followed = follow(job, store_id, once=once, as_json=as_json, verbose=verbose)
        raise typer.Exit(exit_status(job, followed))
    period = asked_period(job, at, start, end)
    if start:
        refuse_unwindowed_backfill(job)
    if not job.spark_measures:
        raise InputError(f"{job.where}: its measures are all external; use `griffin publish`")
    connections = source_connections(job)
    if remote := os.environ.get("SPARK_REMOTE"):
        refuse_cleartext(job, remote, connections)

    def measurer(windows: "Sequence[Window]") -> "Iterator[list[Measurement]]":
        from griffin_airflow.engine.session import spark_session

        with spark_session(job, connections, meanwhile=_load_engine, verbose=verbose) as spark:
            from griffin_airflow.engine.measuring import measure

            yield from measure(spark, job, windows, connections)

    with open_store(store_id or job.store) as store:
        asked = asked_windows(job, period)
        windows = without_results(job, asked, store) if skip_done else asked
        statuses = _report(job, len(windows), run_job(job, windows, store, measurer), as_json)
        if skipped := sorted(set(asked) - set(windows)):
            typer.echo(f"Skipped {len(skipped):,} windows that already have results.", err=True)
            stored = store.read(job.name, skipped)
            statuses.update(r.status for r in stored if r.measure in job.measure_names)
    raise typer.Exit(exit_status(job, statuses))


def _load_engine() -> None:
    for module in ("griffin_airflow.engine.measuring", "pyarrow.parquet"):
        importlib.import_module(module)


def _report(
    job: "Job", windows: int, batches: "Iterator[list[Result]]", as_json: bool
) -> "Counter[Status]":
    """Print each batch as it is stored. A long run's table leaves out the healthy results."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    from griffin_airflow.cli import output

    statuses: Counter[Status] = Counter()
    is_long, errors = windows * len(job.measures) > output.MAX_ROWS_SHOWN, Console(stderr=True)
    columns = SpinnerColumn(), "Measuring windows", MofNCompleteColumn(), TimeElapsedColumn()
    quiet = not errors.is_terminal
    with Progress(*columns, console=errors, transient=True, disable=quiet) as progress:
        task, done = progress.add_task("", total=windows), 0
        for results in batches:
            statuses.update(result.status for result in results)
            done += len({result.window for result in results})
            progress.update(task, completed=done)
            if not quiet:
                progress.stop()
            if as_json:
                output.print_json(job, results)
            else:
                output.print_results(job, results, healthy_too=not is_long)
            if windows > 1:
                errors.print(f"Stored {done:,} of {windows:,} windows.", highlight=False)
            progress.start()
    if windows > 1 and not as_json:
        output.print_tally(statuses)
    return statuses


def exit_status(job: "Job", statuses: "Counter[Status]") -> int:
    if "error" in statuses:
        return 3
    return 0 if all(status.opens_gate(allow_empty=job.allow_empty) for status in statuses) else 1
