"""Compares values by type, and shrinks wide keys before they are shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyspark.sql import types as t

from griffin_airflow.engine.tables import Column
from griffin_airflow.errors import MeasureError

_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}


def comparable(column: Column) -> Column:
    """Nested values as JSON: Spark cannot hash a map, and its hash passes over inner nulls."""
    if not column.is_nested:
        return column
    value = column.sql
    if isinstance(column.type, t.MapType):
        value = f"sort_array(map_entries({value}))"
    return Column(column.name, f"to_json({value})", t.StringType())


def common_type(source: Column, target: Column) -> tuple[Column, Column, t.DataType]:
    """Both columns, ready to be cast, and the type that holds the values of both."""
    left, right = comparable(source), comparable(target)
    if (left.is_text and right.as_written) or (right.is_text and left.as_written):
        return _as_text(left), _as_text(right), t.StringType()  # Both were read from text.
    typed = [c for c in (left, right) if not c.is_text and not isinstance(c.type, t.NullType)]
    has_text = left.is_text or right.is_text
    if not typed:
        return left, right, t.StringType()
    if left.type == right.type:
        return left, right, left.type
    if all(column.is_numeric for column in typed):
        if any(column.is_float for column in typed):
            left, right = (replace(column, sql=column.number) for column in (left, right))
            return left, right, t.DoubleType()
        return left, right, _exact_type([column.type for column in typed], has_text)
    if all(column.is_time for column in typed):
        return left, right, t.TimestampType()
    if len(typed) == 1:
        return left, right, typed[0].type
    raise MeasureError(
        f"{source.name!r} ({source.type.simpleString()}) cannot be compared with "
        f"{target.name!r} ({target.type.simpleString()}); cast one of them in `prepare`"
    )


def _as_text(column: Column) -> Column:
    return Column(column.name, column.text, t.StringType())


def _exact_type(types: Sequence[t.DataType], has_text: bool) -> t.DataType:
    decimals = [kind for kind in types if isinstance(kind, t.DecimalType)]
    if not decimals and not has_text:
        return t.LongType()
    whole = max(
        kind.precision - kind.scale
        if isinstance(kind, t.DecimalType)
        else _DIGITS[kind.simpleString()]
        for kind in types
    )
    scale = max([kind.scale for kind in decimals] + [38 if has_text else 0])
    return t.DecimalType(min(38, whole + scale), min(scale, 38 - whole))


@dataclass(frozen=True)
class Side:
    """One column of a comparison, in the common type."""

    value: str
    is_null: str
    """Asked of the original, so that text which fails its cast does not pass for null."""
    type: t.DataType

    @classmethod
    def of(cls, column: Column, kind: t.DataType | None = None) -> "Side":
        column = comparable(column)
        kind = kind or column.type
        value = (
            column.sql if kind == column.type else f"CAST({column.sql} AS {kind.simpleString()})"
        )
        return cls(value, f"{column.sql} IS NULL", kind)


def sides(source: Column, target: Column) -> tuple[Side, Side]:
    left, right, kind = common_type(source, target)
    return (
        replace(Side.of(left, kind), is_null=f"{source.sql} IS NULL"),
        replace(Side.of(right, kind), is_null=f"{target.sql} IS NULL"),
    )


def digest(values: Sequence[Side], seed: int = 0) -> str:
    """64 bits. xxhash64 passes over nulls, so each value's nullness is hashed too."""
    parts = (f"{side.is_null}, {side.value}" for side in values)
    return f"xxhash64({', '.join([str(seed), *parts])})"


def fingerprint(values: Sequence[Side], name: str) -> dict[str, str]:
    """Two columns, 128 bits, that stand for the values, and are never null.

    Between a billion rows and a billion others, a false match has odds of about 1 in 10^20.
    """
    return {f"{name}_hash{seed}": digest(values, seed) for seed in (1, 2) if values}
