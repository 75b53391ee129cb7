"""One pass over CSV or JSON, to find rows that do not parse and columns that hold numbers.

A column becomes numeric only if that loses nothing, so `007` and 20-digit ids stay text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.base import Values
from griffin_airflow.engine.sources.delimited import ENCODING_ADVICE
from griffin_airflow.engine.sources.layouts import MALFORMED, Layout
from griffin_airflow.engine.sources.listing import shown
from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.jobs.sources import Source

FILE = "__file"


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
    rows: str,
    partition_columns: Sequence[str],
) -> dict[Values, Findings]:
    is_csv, options = layout.format == "csv", dict(layout.options)
    names = layout.schema.names if is_csv and source.infer_types and not source.columns else []
    faults = {}
    if source.malformed == "error":
        keep = "; to measure them with nulls for what is unread, set `malformed: keep`"
        faults[f"{MALFORMED} IS NOT NULL"] = f"has {{}} malformed rows: {layout.advice}{keep}"
        if is_csv:
            last = f"string({sql.name(layout.schema.names[-1])})"
            faults[f"endswith({last}, '\r')"] = "mixes two kinds of line ending; save it with one"
        if is_csv and "encoding" not in options:
            cells = ", ".join(map(sql.name, layout.schema.names))
            faults[f"contains(concat_ws('', {cells}), '\ufffd')"] = ENCODING_ADVICE
    if not names and not faults:
        return {}
    aggregates = [f"bit_or({_kind(sql.name(name), options['sep'])})" for name in names]
    for fault in faults:
        aggregates += [f"count_if({fault})", f"min(if({fault}, {FILE}, NULL))"]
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
    return found


def _kind(value: str, separator: str) -> str:
    def matches(pattern: str) -> str:
        return f"{value} RLIKE " + sql.literal(rf"\A-?(?:{pattern})\z")

    whole = "(0|[1-9][0-9]{0,14})"
    is_integer = f"CAST(CAST({value} AS bigint) AS string) = {value}"
    cases = {
        f"{value} IS NULL": 0,
        is_integer: f"if(length({value}) > 15, {Kind.LONG_INTEGER}, {Kind.INTEGER})",
        f"{value} IN ('NaN', 'Infinity', '-Infinity', 'inf', '-inf')": Kind.POINT,
        f"left({value}, 1) > '9'": Kind.TEXT,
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
