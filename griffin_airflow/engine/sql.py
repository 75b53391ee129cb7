"""Builds Spark SQL text. Whole statements cost one call to Spark, however wide they are."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal

from griffin_airflow.errors import MeasureError

Constant = str | int | float | bool | date | None


def name(identifier: str) -> str:
    return "`" + identifier.replace("`", "``") + "`"


def literal(value: Constant) -> str:
    match value:
        case None:
            return "NULL"
        case bool() | int():
            return str(value)
        case float():
            # As a decimal, so that 0.1 is exactly 0.1 beside a decimal column.
            exact = f"{Decimal(repr(value)):f}"
            return exact if len(exact) < 38 else f"{value!r}D"
        case datetime():
            return f"{'TIMESTAMP' if value.tzinfo else 'TIMESTAMP_NTZ'} '{value.isoformat()}'"
        case date():
            return f"DATE '{value.isoformat()}'"
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def enclosed(users_sql: str) -> str:
    """The line break keeps a closing comment from swallowing the bracket."""
    return f"({users_sql.strip().rstrip(';')}\n)"


def type_name(declared: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w ]*(\([\d, ]+\)|<[\w ,:<>()`]+>)?", declared):
        raise MeasureError(f"{declared!r} is not a Spark type such as int or decimal(9,2)")
    return declared.strip().lower()


def _balanced(operator: str, conditions: list[str]) -> str:
    """A tree, since Spark's parser overflows its stack on a long chain."""
    if len(conditions) == 1:
        return f"({conditions[0]})"
    half = len(conditions) // 2
    left, right = _balanced(operator, conditions[:half]), _balanced(operator, conditions[half:])
    return f"({left} {operator} {right})"


def any_of(conditions: Iterable[str]) -> str:
    return _balanced("OR", list(conditions) or ["false"])


def all_of(conditions: Iterable[str]) -> str:
    return _balanced("AND", list(conditions) or ["true"])


def fails(condition: str) -> str:
    """True when the condition is false or null."""
    return f"NOT coalesce({condition}, false)"


def is_in(expression: str, values: Iterable[Constant]) -> str:
    listed = ", ".join(map(literal, values))
    return f"{expression} IN ({listed})" if listed else "false"


def aliased(expressions: Mapping[str, str]) -> list[str]:
    return [f"{expression} AS {alias}" for alias, expression in expressions.items()]


def select(columns: Iterable[str], rows: str, where: str | None = None) -> str:
    """A relation that can stand after FROM."""
    # Spark would read `view WHERE (flag)` as a view aliased WHERE, with one column named flag.
    filtering = f" WHERE true AND ({where})" if where else ""
    return f"(SELECT {', '.join(columns)} FROM {rows}{filtering})"


def shuffled_and_grouped(rows: str, keys: Sequence[str], aggregates: Sequence[str]) -> str:
    """Shuffled first, since a partial aggregate cannot shrink a key that is nearly unique."""
    grouping = ", ".join(keys)
    shuffled = f"(SELECT /*+ REPARTITION({grouping}) */ * FROM {rows})"
    return f"(SELECT {', '.join([*keys, *aggregates])} FROM {shuffled} GROUP BY {grouping})"


def union(relations: Iterable[str]) -> str:
    return "(" + " UNION ALL ".join(f"SELECT * FROM {rows}" for rows in relations) + ")"


def inline_table(columns: Iterable[str], rows: Iterable[Iterable[Constant]]) -> str:
    tuples = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"(SELECT * FROM VALUES {tuples} AS listed({', '.join(columns)}))"
