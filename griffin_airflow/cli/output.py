"""Prints results for a person, or as JSON lines for a program."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

import typer

from griffin_airflow.cli.tables import print_table
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.documents import column_profiles, json_lines
from griffin_airflow.metrics.results import Result, Status

MAX_ROWS_SHOWN = 100
"""Of more new results than this, the healthy ones are only counted."""
_COLOURS = {Status.HEALTHY: "green", Status.WARNING: "yellow"}
_PROFILE = ("data_type", "null_count", "distinct_count", "min", "max", "avg", "std_dev")


def print_json(job: Job, results: Iterable[Result]) -> None:
    for line in json_lines(job, results):
        print(json.dumps(line, allow_nan=False), flush=True)


def print_results(job: Job, results: Sequence[Result], *, healthy_too: bool = True) -> None:
    results = [result for result in results if healthy_too or result.status is not Status.HEALTHY]
    if not results:
        return
    has_several = len({result.window for result in results}) > 1
    rows = [[r.measure, _status(r), r.figures.score_text, _metrics(r)] for r in results]
    headings = ["Measure", "Status", "Score", "Metrics"]
    if has_several:
        headings.insert(0, "Window")
        for row, result in zip(rows, results, strict=True):
            row.insert(0, result.window.describe(job.zone))
    else:
        typer.secho(f"{job.name}, {results[0].window.describe(job.zone)}", bold=True)
    print_table(headings, rows, right={"Score"})
    for result in results:
        if not has_several and result.type == "profiling" and not result.problem:
            typer.echo()
            print_table([result.measure, *_PROFILE], list(_profile(result)))
    for line in dict.fromkeys(_explanations(job, results, name_windows=has_several)):
        typer.echo(line)


def print_tally(statuses: Counter[Status]) -> None:
    typer.echo(", ".join(f"{statuses[s]:,} {s}" for s in Status if statuses[s]))


def _status(result: Result) -> str:
    note = " (being measured)" if result.measuring else " (provisional)" * result.provisional
    return typer.style(result.status + note, fg=_COLOURS.get(result.status, "red"))


def _number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.3f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def _metrics(result: Result) -> str:
    metrics = result.figures.metrics
    if result.type == "profiling":
        metrics = {name: metrics[name] for name in metrics.keys() & {"total"}}
    parts = [f"{name} {_number(value) or 'null'}"[:80] for name, value in metrics.items()]
    groups = [f"{len(result.groups):,} groups"] if result.groups else []
    return ", ".join(parts[:12] + ["..."] * (len(parts) > 12) + groups)


def _profile(result: Result) -> Iterable[list[str]]:
    for column, statistics in column_profiles(result.figures).items():
        if "approx_distinct_count" in statistics:
            statistics["distinct_count"] = f"~{_number(statistics['approx_distinct_count'])}"
        yield [column, *(_number(statistics.get(name)) for name in _PROFILE)]


def _explanations(job: Job, results: Sequence[Result], *, name_windows: bool) -> Iterable[str]:
    for result in results:
        when = f"{result.window.describe(job.zone)}, " if name_windows else ""
        for reason in result.verdict.reasons:
            is_own_message = result.problem is Status.ERROR
            yield reason if is_own_message else f"{when}{result.measure}: {reason}"
        if result.records and result.figures.bad:
            yield f"{when}{result.measure}: rows are in {', '.join(result.records)}"
