"""Prints results for a person, or as JSON lines for a program."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.documents import column_profiles, json_lines
from griffin_airflow.metrics.results import Result, Status

_STYLES = {Status.HEALTHY: "green", Status.WARNING: "yellow"}
_PROFILE = ("data_type", "null_count", "distinct_count", "min", "max", "avg", "std_dev")
_PIPED_WIDTH = 200


def console() -> Console:
    """Users' text stays text, and a pipe is not wrapped at 80 columns."""
    plain = Console(markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = _PIPED_WIDTH
    return plain


def print_json(job: Job, results: Iterable[Result]) -> None:
    for line in json_lines(job, results):
        print(json.dumps(line, allow_nan=False), flush=True)


def print_results(job: Job, results: Sequence[Result]) -> None:
    out, windows = console(), {result.window for result in results}
    if not results:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    if len(windows) == 1:
        out.print(f"{job.name}, {results[0].window.describe(job.zone)}", style="bold")
    else:
        table.add_column("Window", no_wrap=True)
    for heading in ("Measure", "Status", "Score", "Metrics"):
        table.add_column(
            heading, justify="right" if heading == "Score" else "left", overflow="fold"
        )
    for result in results:
        when = [result.window.describe(job.zone)] if len(windows) > 1 else []
        score = result.figures.score_text
        table.add_row(*when, result.measure, _status(result), score, _metrics(result))
    out.print(table)
    for result in results:
        if len(windows) == 1 and result.type == "profiling" and not result.problem:
            out.print("", _profile(result))
    for line in dict.fromkeys(_explanations(job, results, name_windows=len(windows) > 1)):
        out.print(line, soft_wrap=True)


def print_tally(statuses: Counter[Status]) -> None:
    console().print(", ".join(f"{statuses[s]:,} {s}" for s in Status if statuses[s]))


def _status(result: Result) -> Text:
    note = " (being measured)" if result.measuring else " (provisional)" * result.provisional
    return Text(result.status + note, style=_STYLES.get(result.status, "red"))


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


def _profile(result: Result) -> Table:
    table = Table(result.measure, *_PROFILE, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, statistics in column_profiles(result.figures).items():
        if "approx_distinct_count" in statistics:
            statistics["distinct_count"] = f"~{_number(statistics['approx_distinct_count'])}"
        table.add_row(column, *(_number(statistics.get(name)) for name in _PROFILE))
    return table


def _explanations(job: Job, results: Sequence[Result], *, name_windows: bool) -> Iterable[str]:
    for result in results:
        when = f"{result.window.describe(job.zone)}, " if name_windows else ""
        for reason in result.verdict.reasons:
            is_own_message = result.problem is Status.ERROR
            yield reason if is_own_message else f"{when}{result.measure}: {reason}"
        if result.records and result.figures.bad:
            yield f"{when}{result.measure}: rows are in {', '.join(result.records)}"
