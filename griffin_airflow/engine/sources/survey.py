"""One pass over CSV or JSON, to find rows that do not parse and columns that hold numbers.

A column becomes numeric only if that loses nothing, so `007` and 20-digit ids stay text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

from pyspark.sql import DataFrame

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.base import Values
from griffin_airflow.engine.sources.delimited import ENCODING_ADVICE
from griffin_airflow.engine.sources.layouts import MALFORMED, Layout
from griffin_airflow.engine.sources.listing import shown
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.jobs.sources import Source

_FILE = "__file"


class Kind(IntFlag):
    """The kinds of value that a column holds."""

    INTEGER = 1
    POINT = 2
    COMMA = 4
    COMMA_OR_THOUSANDS = 8
    LONG_INTEGER = 16
    TEXT = 32


@dataclass(frozen=True)
class Findings:
    kinds: dict[str, Kind]
    problem: str | None


def survey(
    workspace: Workspace,
    source: Source,
    layout: Layout,
    frame: DataFrame,
    partition_columns: Sequence[str],
) -> tuple[str, dict[Values, Findings]]:
    """The rows, cached whole: Spark notices a malformed row only when it parses every column."""
    faults = _faults(source, layout)
    faulty_file = f"if({sql.any_of(faults)}, _metadata.file_path, NULL) AS {_FILE}"
    cached = workspace.view(frame.selectExpr("*", faulty_file), cache=True)
    rows = sql.select(["*"], cached, layout.keep)
    is_untyped = layout.format == "csv" and source.infer_types and not source.columns
    names = layout.schema.names if is_untyped else []
    if not names and not faults:
        return rows, {}
    separator = dict(layout.options).get("sep", "")
    aggregates = [f"bit_or({_kind(sql.name(name), separator)})" for name in names]
    for fault in faults:
        has_it = f"{_FILE} IS NOT NULL AND {fault}"
        aggregates += [f"count_if({has_it})", f"min(if({has_it}, {_FILE}, NULL))"]
    grouping = f" GROUP BY {', '.join(partition_columns)}" if partition_columns else ""
    query = f"SELECT {', '.join([*partition_columns, *aggregates])} FROM {rows}{grouping}"
    found = {}
    for row in workspace.spark.sql(query).collect():
        cells_left = iter(row)
        values = tuple(next(cells_left) for _ in partition_columns)
        kinds = {name: Kind(next(cells_left) or 0) for name in names}
        counted = [(words, next(cells_left), next(cells_left)) for words in faults.values()]
        problems = (
            f"{shown(file)} {words.replace('{}', str(n))}" for words, n, file in counted if n
        )
        found[values] = Findings(kinds, next(problems, None))
    return rows, found


def _faults(source: Source, layout: Layout) -> dict[str, str]:
    """For each condition on a row, what it says about the row's file."""
    if source.malformed != "error":
        return {}
    keep = "; to measure them with nulls for what is unread, set `malformed: keep`"
    faults = {f"{MALFORMED} IS NOT NULL": f"has {{}} malformed rows: {layout.advice}{keep}"}
    if layout.format == "csv":
        cells = list(map(sql.name, layout.schema.names))
        has_return = f"endswith(string({cells[-1]}), '\r')"
        faults[has_return] = "mixes two kinds of line ending; save it with one"
        if "encoding" not in dict(layout.options):
            faults[f"contains(concat_ws('', {', '.join(cells)}), '\ufffd')"] = ENCODING_ADVICE
    return faults


def _kind(value: str, separator: str) -> str:
    def matches(pattern: str) -> str:
        return f"{value} RLIKE " + sql.literal(rf"\A-?(?:{pattern})\z")

    whole = "(0|[1-9][0-9]{0,14})"
    is_integer = f"CAST(CAST({value} AS bigint) AS string) = {value}"
    cases = {
        f"{value} IS NULL": 0,
        # The cheap tests come first: most text starts with a letter, and a time holds a colon.
        f"{value} >= ':'": f"if({value} IN ('NaN', 'Infinity', 'inf'), {Kind.POINT}, {Kind.TEXT})",
        is_integer: f"if(octet_length({value}) > 15, {Kind.LONG_INTEGER}, {Kind.INTEGER})",
        f"contains({value}, ':')": Kind.TEXT,
        f"{value} IN ('-Infinity', '-inf')": Kind.POINT,
        matches(rf"{whole}\.[0-9]{{1,17}}([eE][-+]?[0-9]{{1,3}})?|[1-9][eE][-+][0-9]+"): Kind.POINT,
    }
    if separator != ",":
        cases[matches("[1-9][0-9]{0,2},[0-9]{3}")] = Kind.COMMA_OR_THOUSANDS
        cases[matches(f"{whole},[0-9]{{1,17}}")] = Kind.COMMA
    whens = " ".join(f"WHEN {test} THEN {kind}" for test, kind in cases.items())
    return f"CASE {whens} ELSE {Kind.TEXT} END"


def number_type(kind: Kind) -> str | None:
    """The type that holds all values of these kinds, unless it is text."""
    if kind and kind in Kind.INTEGER | Kind.LONG_INTEGER:
        return "bigint"
    if kind and kind in Kind.INTEGER | Kind.POINT:
        return "double"
    has_decimal_comma = Kind.COMMA in kind
    if has_decimal_comma and kind in Kind.INTEGER | Kind.COMMA | Kind.COMMA_OR_THOUSANDS:
        return "double"
    return None
