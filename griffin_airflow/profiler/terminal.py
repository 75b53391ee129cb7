"""A profile's summary, as tables for a terminal."""

from rich.console import Console
from rich.table import Column, Table

from griffin_airflow.profiler.page import format_number
from griffin_airflow.profiler.profile import Profile
from griffin_airflow.profiler.quality import Quality, Score


def print_summary(profile: Profile, quality: Quality | None) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{profile.rows:,} rows, {len(profile.columns):,} columns")
    columns = _table("Column", "Type", "Missing", "Distinct", "Min", "Mean", "Max")
    for column in profile.columns:
        figures = [column.statistics.get(name) for name in ("min", "mean", "max")]
        cells = map(format_number, [column.missing, column.distinct, *figures])
        columns.add_row(_printable(column.name), column.type.lower(), *cells)
    console.print(columns)
    for alert in profile.alerts:
        console.print(_printable(f"{alert.column or ''} {alert.message}".strip()))
    if quality:
        scores = _table("Attribute", "Integrity", "Specification", "Quality")
        for attribute in quality.attributes:
            scores.add_row(_printable(attribute.name), *_percentages(attribute))
        scores.add_section()
        scores.add_row("Mean", *_percentages(quality))
        console.print(scores)


def _table(*headings: str) -> Table:
    """A long cell wraps: a number cut short would mislead."""
    return Table(*(Column(heading, overflow="fold") for heading in headings))


def _percentages(score: Score) -> list[str]:
    return [f"{share:.1%}" for share in (score.integrity, score.specification, score.quality)]


def _printable(text: str) -> str:
    """A column's name must not steer the terminal."""
    return text if text.isprintable() else repr(text)
