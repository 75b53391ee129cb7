"""A source's rows as the measures see them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.fields import nearest

WINDOW = "__window"
TMST = "__tmst"
_PATH_STEP = re.compile(r"`((?:[^`]|``)+)`|([^.`]+)")


@dataclass(frozen=True)
class Column:
    name: str
    """As the job spells it."""
    sql: str
    type: t.DataType
    as_written: str | None = None
    """Where a number was read from text: that text."""

    @property
    def is_text(self) -> bool:
        return isinstance(self.type, t.StringType | t.CharType | t.VarcharType)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.type, t.NumericType)

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, t.FloatType | t.DoubleType)

    @property
    def is_time(self) -> bool:
        return isinstance(self.type, t.DateType | t.TimestampType | t.TimestampNTZType)

    @property
    def is_nested(self) -> bool:
        return isinstance(self.type, t.StructType | t.ArrayType | t.MapType)

    @property
    def text(self) -> str:
        return self.sql if self.is_text else self.as_written or f"CAST({self.sql} AS string)"

    @property
    def number(self) -> str:
        """Null where the value is no number. A float goes through text, so that 0.1 stays 0.1."""
        if self.is_numeric and not isinstance(self.type, t.FloatType):
            return self.sql
        # Java's parser would take `5d` and `2f` for numbers.
        has_suffix = f"right(rtrim({self.text}), 1) IN ('d', 'D', 'f', 'F')"
        return f"if({has_suffix}, NULL, CAST({self.text} AS double))"

    @property
    def label(self) -> str:
        """The value in a type that JSON has."""
        is_plain = self.is_numeric or isinstance(self.type, t.BooleanType)
        return self.sql if is_plain else self.text


@dataclass(frozen=True)
class Table:
    name: str
    schema: t.StructType
    rows: str
    """A relation. Beside the schema's columns it holds `keys` and hidden ones."""
    by_window: bool = False
    """Whether rows carry their window's number. If not, they belong to every window in hand."""
    groups: tuple[str, ...] = ()
    as_written: Mapping[str, str] = field(default_factory=dict)
    added: frozenset[str] = frozenset({TMST})
    """Columns that come from the window, and so are no part of "all columns"."""

    @property
    def keys(self) -> tuple[str, ...]:
        """What every aggregate over these rows is grouped by."""
        return (WINDOW, *self.groups) if self.by_window else self.groups

    @property
    def names(self) -> list[str]:
        return [sql.name(column.name) for column in self.schema]

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type.simpleString() for column in self.columns()}

    def columns(self, names: Sequence[str] = ()) -> list[Column]:
        """The named columns, or with no names all of the data's own."""
        if names:
            return [self.column(name) for name in dict.fromkeys(names)]
        return [self._top_level(f.name, f) for f in self.schema if f.name not in self.added]

    def column(self, name: str) -> Column:
        """A column of exactly this name, else a path into structs: `a.b`, or `a`.`b` quoted."""
        if found := _field(self.schema, name):
            return self._top_level(name, found)
        path: list[t.StructField] = []
        parent: t.DataType = self.schema
        for quoted, plain in _PATH_STEP.findall(name) or [("", name)]:
            step = quoted.replace("``", "`") or plain
            if not isinstance(parent, t.StructType) or not (found := _field(parent, step)):
                hint = nearest(name, self.schema.names)
                raise MeasureError(f"{self.name} has no column {name!r}; {hint}")
            path.append(found)
            parent = found.dataType
        if len(path) == 1:
            return self._top_level(name, path[0])
        return Column(name, ".".join(sql.name(step.name) for step in path), parent)

    def _top_level(self, name: str, found: t.StructField) -> Column:
        return Column(name, sql.name(found.name), found.dataType, self.as_written.get(found.name))

    def grouped_by(self, columns: Sequence[Column]) -> "Table":
        groups = tuple(f"__group{n}" for n in range(len(columns)))
        labels = (f"{c.label} AS {group}" for c, group in zip(columns, groups, strict=True))
        return replace(self, rows=sql.select(["*", *labels], self.rows), groups=groups)

    def filtered(self, condition: str) -> "Table":
        return replace(self, rows=sql.select(["*"], self.rows, condition))


def _field(struct: t.StructType, name: str) -> t.StructField | None:
    """Letter case counts only where it tells two columns apart."""
    if name in struct.names:
        return struct[name]
    return next((found for found in struct if found.name.lower() == name.lower()), None)
