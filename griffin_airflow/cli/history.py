"""`griffin health` and `griffin metrics`, which read the store and start no Spark."""

from collections import Counter
from typing import Annotated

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
from griffin_airflow.cli.run import exit_status

Measures = Annotated[
    list[str] | None, typer.Option("--measure", help="Only this measure; may be repeated.")
]


def health(
    job_file: JobFile,
    env: EnvFile = None,
    at: At = None,
    start: From = None,
    end: To = None,
    measures: Measures = None,
    store_id: StoreId = None,
    as_json: Json = False,
) -> None:
    """The gate: exit 0 only if every window asked for has a passing result."""
    from griffin_airflow.cli import output
    from griffin_airflow.hooks.store import open_store
    from griffin_airflow.jobs.loading import load_job
    from griffin_airflow.metrics.gate import decide

    job = load_job(job_file, env)
    period = asked_period(job, at, start, end)
    windows = asked_windows(job, period)
    with open_store(store_id or job.store) as store:
        if not job.grid and (start or not period):
            # With no grid, runs are stamped with their own times, which nobody could guess.
            first, last = (period.start, period.end) if period else (None, None)
            found = store.history(job.name, start=first, end=last, limit=None if period else 1)
            windows = sorted({result.window for result in found}) or windows
        gate = decide(job, windows, store.read(job.name, windows), measures=measures or ())
    if as_json:
        output.print_json(job, gate.results)
    typer.echo(gate.explain(), err=as_json)
    statuses = Counter(result.status for result in gate.results if not result.measuring)
    raise typer.Exit(0 if gate.is_open else exit_status(job, statuses) or 1)


def metrics(
    job_file: JobFile,
    env: EnvFile = None,
    at: At = None,
    start: From = None,
    end: To = None,
    measures: Measures = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="The newest so many of each measure; 24 with no range."),
    ] = None,
    store_id: StoreId = None,
    as_json: Json = False,
) -> None:
    """Print a job's stored results, oldest first."""
    from griffin_airflow.cli import output
    from griffin_airflow.hooks.store import open_store
    from griffin_airflow.jobs.loading import load_job
    from griffin_airflow.jobs.windows import INSTANT

    job = load_job(job_file, env)
    names = [job.measure(name).name for name in measures or job.measure_names]
    first = last = None
    if at or start or end:
        windows = asked_windows(job, asked_period(job, at, start, end))
        first, last = windows[0].start, max(windows[-1].end, windows[-1].start + INSTANT)
    with open_store(store_id or job.store) as store:
        newest = limit or (None if first else 24)
        found = [store.history(job.name, n, start=first, end=last, limit=newest) for n in names]
    results = sorted((result for listed in found for result in listed), key=lambda r: r.window)
    (output.print_json if as_json else output.print_results)(job, results)
    if not results:
        typer.echo(f"{job.name} has no stored results here; `griffin run` makes some.", err=True)
