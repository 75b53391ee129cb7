"""`griffin publish`, which stores metrics that were computed elsewhere."""

from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from griffin_airflow.cli.options import Json, StoreId
from griffin_airflow.cli.run import exit_status


def publish(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(help="Documents of {name, tmst, value} as JSON or JSON Lines; - for stdin."),
    ],
    job_file: Annotated[
        Path | None,
        typer.Option("--job", metavar="JOB", help="The job that declares them as external."),
    ] = None,
    store_id: StoreId = None,
    as_json: Json = False,
) -> None:
    """Store metrics computed elsewhere. If any document is bad, none is stored."""
    from griffin_airflow.cli import output
    from griffin_airflow.hooks.store import open_store
    from griffin_airflow.jobs.documents import MAX_BYTES
    from griffin_airflow.jobs.loading import load_job
    from griffin_airflow.metrics import publishing

    job = load_job(job_file) if job_file else None
    origin = getattr(file, "name", "<stdin>")
    documents = publishing.parse_documents(file.read(MAX_BYTES + 1), origin)
    with open_store(store_id or (job.store if job else None)) as store:
        results = publishing.publish(documents, store, job=job, origin=origin)
    statuses, is_long = Counter(r.status for r in results), len(results) > output.MAX_ROWS_SHOWN
    for name, of_job in groupby(sorted(results, key=lambda r: r.job), key=lambda r: r.job):
        owner = job or publishing.job_of_its_own(name)
        if as_json:
            output.print_json(owner, of_job)
        else:
            output.print_results(owner, list(of_job), healthy_too=not is_long)
    if is_long and not as_json:
        output.print_tally(statuses)
    raise typer.Exit(exit_status(job, statuses) if job else 0)
