"""The arguments that several commands share, and the windows that they ask for."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from griffin_airflow.jobs.job import Job
    from griffin_airflow.jobs.windows import Window

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="A job file, ours or Griffin's.")]
EnvFile = Annotated[Path | None, typer.Option(help="The env.json that goes with a Griffin job.")]
At = Annotated[str | None, typer.Option(metavar="TIME", help="The window that holds this time.")]
From = Annotated[str | None, typer.Option("--from", metavar="TIME", help="The range's start.")]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="The range's end, excluded.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON lines and nothing else.")]
StoreId = Annotated[
    str | None, typer.Option("--store", metavar="CONN_ID", help="The store's Airflow connection.")
]


def asked_period(job: "Job", at: str | None, start: str | None, end: str | None) -> "Window | None":
    from griffin_airflow.jobs.windows import Window, parse_time

    if at and (start or end):
        raise InputError("give --at, or --from and --to, but not both")
    if bool(start) != bool(end):
        raise InputError("--from and --to go together")
    if start and end:
        first, last = parse_time(start, job.zone), parse_time(end, job.zone)
        if last <= first:
            raise InputError(f"--to {end} is not after --from {start}")
        return Window(first, last)
    moment = parse_time(at, job.zone) if at else job.timestamp
    return Window(moment, moment) if moment else None


def asked_windows(job: "Job", period: "Window | None") -> "list[Window]":
    now = datetime.now(UTC)
    whole_milliseconds = now.replace(microsecond=now.microsecond // 1000 * 1000)
    return job.windows(period) if period else [job.newest_window(whole_milliseconds)]
