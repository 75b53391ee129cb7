"""SQL conditions that more than one measure needs."""

import re

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.jobs.queries import with_exact_comparisons

_INTEGERS = {"tinyint", "byte", "smallint", "short", "int", "integer", "bigint", "long"}
_FULL_DATE = r"^\s*[+-]?\d{4,}-\d\d?-\d\d?([ T]\d|\s*$)"


def users_condition(table: Table, condition: str) -> str:
    text_columns = {column.name.lower() for column in table.columns() if column.is_text}
    return sql.enclosed(with_exact_comparisons(condition, text_columns))


def has_type(column: Column, declared: str) -> str:
    """Stricter than Spark's cast: 1.9 is no integer, and 2024 is no date."""
    wanted, text = sql.type_name(declared), column.text
    casts = f"CAST({text} AS {wanted}) IS NOT NULL"
    if wanted == column.type.simpleString() and not column.as_written:
        return f"{column.sql} IS NOT NULL"
    if wanted in _INTEGERS and column.is_numeric and not column.as_written:
        return f"try_cast({column.sql} AS {wanted}) = {column.sql}"
    if wanted in _INTEGERS:
        whole = sql.literal(r"\d\.0*\s*$")
        return f"{casts} AND (instr({text}, '.') = 0 OR {text} RLIKE {whole})"
    if wanted in ("double", "float", "real"):
        return f"{column.number} IS NOT NULL"
    if wanted.startswith(("date", "timestamp")):
        return f"{casts} AND {text} RLIKE {sql.literal(_FULL_DATE)}"
    if length := re.fullmatch(r"(?:var)?char\s*\((\d+)\)", wanted):
        return f"length({text}) <= {length[1]}"
    return casts


def as_timestamp(column: Column, time_format: str | None = None) -> str:
    """Null where the value is no time."""
    if column.is_time or isinstance(column.type, t.NullType):
        return f"CAST({column.sql} AS timestamp)"
    if not time_format:
        return f"if({has_type(column, 'timestamp')}, CAST({column.text} AS timestamp), NULL)"
    if time_format in ("epoch_seconds", "epoch_millis"):
        return f"timestamp_{time_format.removeprefix('epoch_')}(CAST({column.sql} AS bigint))"
    # People write YYYY and DD for the year and the day; Java means other things by them.
    java_format = re.sub(
        r"('[^']*')|Y+|\bDD\b|(?<=M)DD", lambda m: m[1] or m[0].lower(), time_format
    )
    return f"try_to_timestamp({column.text}, {sql.literal(java_format)})"
