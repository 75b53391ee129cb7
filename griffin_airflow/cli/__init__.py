"""The `griffin` command. Each command imports its heavy libraries only when it runs."""

import sys
from typing import Annotated

import typer

from griffin_airflow import __version__
from griffin_airflow.cli import anomalies, check, convert, history, profile, publish, run, suggest
from griffin_airflow.errors import GriffinError, InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    run.run,
    check.check,
    history.health,
    history.metrics,
    publish.publish,
    convert.convert,
    suggest.suggest,
    anomalies.anomalies,
    profile.profile,
):
    app.command()(command)
app.add_typer(profile.profiler_app, name="profiler")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"griffin-airflow {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Measure data quality with Spark, keep its history, and gate on it."""


def main() -> None:
    try:
        app()
    except GriffinError as error:
        print(f"griffin: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
