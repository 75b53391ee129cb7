"""`griffin anomalies`, which replays an anomaly check over a file or a stored metric."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from griffin_airflow.cli.options import Json, StoreId
from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from griffin_airflow.metrics.anomalies.replay import Replay


def anomalies(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="SERIES.csv|JOB", help="Rows of timestamp,value, or a job with stored results."
        ),
    ],
    measure: Annotated[str | None, typer.Option(help="Which of the job's measures.")] = None,
    metric: Annotated[str | None, typer.Option(help="The metric, or the file's column.")] = None,
    sensitivity: Annotated[Literal["low", "medium", "high"] | None, typer.Option()] = None,
    direction: Annotated[Literal["both", "up", "down"] | None, typer.Option()] = None,
    max_change: Annotated[float | None, typer.Option(help="A plain limit instead.")] = None,
    max_change_percent: Annotated[float | None, typer.Option(help="Or in per cent.")] = None,
    time_format: Annotated[str | None, typer.Option(help="Such as '%d/%m/%Y %H:%M'.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")] = None,
    store_id: StoreId = None,
    as_json: Json = False,
) -> None:
    """Show what an anomaly check would have flagged. Nothing is stored."""
    from griffin_airflow.jobs.anomalies import AnomalyCheck
    from griffin_airflow.jobs.validation import validate
    from griffin_airflow.metrics.anomalies.replay import replay_points
    from griffin_airflow.metrics.anomalies.series_files import SeriesFile

    options = {
        "metric": metric,
        "sensitivity": sensitivity,
        "direction": direction,
        "max_change": max_change,
        "max_change_percent": max_change_percent,
    }
    given = {name: value for name, value in options.items() if value is not None}
    check = validate(AnomalyCheck, given, "options")
    if file.suffix.lower() in (".yaml", ".yml", ".json"):
        replay = _replay_stored(file, measure, given, store_id)
    else:
        points = SeriesFile(file, metric or "value", time_format, decimal).points()
        replay = replay_points(check, points)
    for alert in replay.alerts:
        text = f"row {alert.row}  {alert.timestamp}  {alert.reason}"
        typer.echo(json.dumps(asdict(alert), allow_nan=False) if as_json else text)
    summary = f"{len(replay.alerts):,} flagged in {replay.points:,} points"
    typer.echo(f"{summary}; still learning at {replay.learning:,} of them", err=as_json)


def _replay_stored(
    file: Path, measure: str | None, given: dict[str, Any], store_id: str | None
) -> "Replay":
    """The measure's own checks, with the given options over them."""
    from griffin_airflow.hooks.store import open_store
    from griffin_airflow.jobs.anomalies import AnomalyCheck
    from griffin_airflow.jobs.loading import load_job
    from griffin_airflow.metrics.anomalies.replay import replay_results

    job = load_job(file)
    names = [m.name for m in job.measures if m.anomalies] or job.measure_names
    if not measure and len(names) > 1:
        raise InputError(f"{job.where}: give --measure; choose from {', '.join(names)}")
    chosen = job.measure(measure or names[0])
    own = [c for c in chosen.anomalies if given.get("metric", c.metric) == c.metric]
    checks = dict.fromkeys(check.model_copy(update=given) for check in own or [AnomalyCheck()])
    with open_store(store_id or job.store) as store:
        history = store.history(job.name, chosen.name)
    if not history:
        raise InputError(f"{job.where}: {chosen.name!r} has no stored results to replay")
    return replay_results(job, list(checks), history)
