"""`griffin suggest`."""

from pathlib import Path
from typing import Annotated

import typer


def suggest(
    data: Annotated[str, typer.Argument(help="A file, a folder or a URI; with --table, a table.")],
    file_format: Annotated[
        str | None, typer.Option("--format", help="By default, from the files' names.")
    ] = None,
    is_table: Annotated[bool, typer.Option("--table", help="DATA is a catalog table.")] = False,
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether a CSV has one; by default, judged."),
    ] = None,
) -> None:
    """Profile a table and print a commented job file that passes on it."""
    from griffin_airflow.engine.session import spark_session
    from griffin_airflow.jobs.loading import anchor
    from griffin_airflow.suggest.drafting import draft
    from griffin_airflow.suggest.looking import look, probe_job

    source = {"table": data} if is_table else {"path": anchor(data, Path.cwd())}
    source |= {"format": file_format} if file_format else {}
    typer.echo(f"Looking at {data} with Spark...", err=True)
    with spark_session(probe_job(source), {}) as spark:
        typer.echo(draft(look(spark, source, header=header)), nl=False)
