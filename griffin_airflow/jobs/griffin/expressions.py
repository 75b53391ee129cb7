"""Turns the expressions of Griffin's rule language into Spark SQL, as they are parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lark import Token, v_args
from lark.visitors import Transformer_NonRecursive

from griffin_airflow.jobs.griffin.sql import blank_as_null, quoted

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


@dataclass(frozen=True)
class Expr:
    sql: str
    name: str = ""
    """What an item with no AS is called."""
    path: tuple[str, ...] = ()
    """For a plain column, the names that lead to it."""
    side: str = ""
    """`source` or `target`, for a column in a rule that compares the two."""
    source: str | None = None
    """For a name that may turn out to be a source, and not a column: that source's side."""
    pairs: tuple[dict[str, str], ...] = ()
    """If it is nothing but equalities between the two sides' columns: those columns."""

    @property
    def column(self) -> str:
        """The path as a measure's `columns` take it."""
        is_plain = len(self.path) == 1 or not any("." in step for step in self.path)
        return ".".join(self.path if is_plain else map(quoted, self.path))


def unquoted(name: str) -> str:
    return str(name).strip("`")


def _negated(sql: str, negation: Token | None) -> Expr:
    return Expr(f"(NOT {sql})" if negation else sql)


def _listed(values: list[Expr] | None) -> str:
    return ", ".join(value.sql for value in values or ())


@v_args(inline=True)
class Expressions(Transformer_NonRecursive[Token, object]):
    """Every operation is bracketed, so Spark binds it as Griffin's grammar did."""

    def __init__(self, sides: Mapping[str, str]) -> None:
        """`sides` gives each source's alias: none at all where the rule reads one source."""
        super().__init__()
        self._sides = sides

    def exprs(self, *values: Expr) -> list[Expr]:
        return list(values)

    def disjunction(self, *parts: Expr) -> Expr:
        return Expr(f"({' OR '.join(part.sql for part in parts)})")

    def conjunction_of(self, *parts: Expr) -> Expr:
        pairs = [pair for part in parts for pair in part.pairs]
        is_pairs = all(part.pairs for part in parts)
        sql = f"({' AND '.join(part.sql for part in parts)})"
        return Expr(sql, pairs=tuple(pairs) if is_pairs else ())

    def comparison(self, left: Expr, operator: Token, right: Expr) -> Expr:
        if operator not in ("=", "!=", "<>") or not (left.side or right.side):
            return Expr(f"({left.sql} {operator} {right.sql})")
        # Between two sources, a null column is equal to null and to the empty string.
        equal = f"{blank_as_null(left.sql)} <=> {blank_as_null(right.sql)}"
        tests = [equal if operator == "=" else f"NOT ({equal})"]
        tests += [f"{other.sql} IS NOT NULL" for other in (left, right) if not other.side]
        pair = {left.side: left.column, right.side: right.column}
        is_pair = operator == "=" and pair.keys() == {"source", "target"}
        return Expr(f"({' AND '.join(tests)})", pairs=(pair,) if is_pair else ())

    def negation(self, negation: Token, value: Expr) -> Expr:
        return _negated(value.sql, negation)

    def membership(self, value: Expr, negation: Token | None, choices: list[Expr]) -> Expr:
        test = f"({value.sql} IN ({_listed(choices)}))"
        if value.side:
            has_blank = any(choice.sql in ("''", '""') for choice in choices)
            test = f"if({value.sql} IS NULL, {has_blank}, {test})"
        return _negated(test, negation)

    def like(self, value: Expr, negation: Token | None, operator: Token, pattern: Expr) -> Expr:
        text = f"coalesce(string({value.sql}), '')" if value.side else value.sql
        return _negated(f"({text} {operator.upper()} {pattern.sql})", negation)

    def is_null(self, value: Expr, negation: Token | None) -> Expr:
        return _negated(f"({value.sql} IS NULL)", negation)

    def is_nan(self, value: Expr, negation: Token | None) -> Expr:
        return _negated(f"isnan({value.sql})", negation)

    def between(self, value: Expr, negation: Token | None, low: Expr, high: Expr) -> Expr:
        return _negated(f"({value.sql} BETWEEN {low.sql} AND {high.sql})", negation)

    def arithmetic(self, left: Expr, operator: Token, right: Expr) -> Expr:
        return Expr(f"({left.sql} {operator} {right.sql})")

    def with_sign(self, sign: Token, value: Expr) -> Expr:
        return Expr(f"({sign} {value.sql})")

    def bracketed(self, value: Expr) -> Expr:
        return replace(value, source=None)

    def literal(self, text: Token) -> Expr:
        return Expr(str(text))

    def null(self) -> Expr:
        return Expr("NULL")

    def nan(self) -> Expr:
        return Expr("double('NaN')")

    def duration(self, text: Token) -> Expr:
        unit = text.lower().lstrip("0123456789")
        return Expr(f"{int(text[: -len(unit)]) * _MILLISECONDS[unit]}L")

    def column(self, written: Token) -> Expr:
        name = unquoted(written)
        return Expr(quoted(name), name, (name,), source=self._sides.get(name.lower()))

    def star(self, _: Token) -> Expr:
        return Expr("*")

    def call(self, function: Token, distinct: Token | None, arguments: list[Expr] | None) -> Expr:
        name = unquoted(function)
        spelled = name if name.isidentifier() else quoted(name)
        return Expr(f"{spelled}({'DISTINCT ' if distinct else ''}{_listed(arguments)})", name)

    def field(self, owner: Expr, written: Token) -> Expr:
        name = unquoted(written)
        if (side := owner.source) is not None:
            return Expr(f"{side}.{quoted(name)}".lstrip("."), name, (name,), side)
        path = (*owner.path, name) if owner.path else ()
        return Expr(
            f"{owner.sql}.{quoted(name)}", _joined(owner, name), path, owner.side * bool(path)
        )

    def all_fields(self, owner: Expr, _: Token) -> Expr:
        return Expr("*" if owner.source == "" else f"{owner.source or owner.sql}.*")

    def method(self, owner: Expr, function: Token, arguments: list[Expr] | None) -> Expr:
        call = self.call(function, None, [owner, *(arguments or ())])
        return Expr(call.sql, _joined(owner, call.name))

    def index(self, owner: Expr, key: Expr) -> Expr:
        return Expr(f"{owner.sql}[{key.sql}]", _joined(owner, key.sql.strip("'\"`")))


def _joined(owner: Expr, name: str) -> str:
    return f"{owner.name}_{name}" if owner.name else name
