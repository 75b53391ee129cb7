"""`griffin convert`."""

from pathlib import Path
from typing import Annotated

import typer

from griffin_airflow.cli.options import EnvFile
from griffin_airflow.errors import InputError


def convert(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE [JOB]",
            help="A dq.json, or a measure and its job as exported from Griffin's service.",
        ),
    ],
    env: EnvFile = None,
) -> None:
    """Print our YAML for a Griffin job, and say what has no equivalent."""
    from griffin_airflow.jobs.griffin import converting

    if len(files) > 2:
        raise InputError("give one Griffin file, or a service's measure and then its job")
    text, notes = converting.convert(files[0], env, files[1] if files[1:] else None)
    typer.echo(text, nl=False)
    for note in notes:
        typer.echo(f"griffin: {note}", err=True)
