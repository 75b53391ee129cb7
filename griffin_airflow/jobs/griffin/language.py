"""Parses the three kinds of rule in Griffin's language: a condition, a list and a query."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, v_args

from griffin_airflow.jobs.fields import uniquely_named
from griffin_airflow.jobs.griffin.expressions import Expr, Expressions, unquoted
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sql import quoted, with_spark_functions

MAX_LENGTH = 50_000
MAX_DEPTH = 100
_MAX_SQL_LENGTH = 1_000_000


@dataclass(frozen=True)
class Item:
    value: Expr
    name: str
    is_grouping: bool = False

    @property
    def selected(self) -> str:
        is_bare = self.value.sql.endswith("*") or self.value.sql == quoted(self.name)
        return self.value.sql if is_bare else f"{self.value.sql} AS {quoted(self.name)}"


@dataclass(frozen=True)
class Select:
    head: str
    source: str | None
    tail: str

    def over(self, source: str) -> str:
        return with_spark_functions(f"{self.head} FROM {quoted(source)} {self.tail}".strip())


class _TooLargeError(Exception):
    pass


@v_args(inline=True)
class _Rules(Expressions):
    def _call_userfunc(self, tree: Tree[Token], new_children: Any = None) -> Any:
        # A comparison repeats its operands, so nested ones would grow without bound.
        if sum(len(c.sql) for c in new_children or () if isinstance(c, Expr)) > _MAX_SQL_LENGTH:
            raise _TooLargeError
        return super()._call_userfunc(tree, new_children)  # type: ignore[no-untyped-call]

    def condition(self, value: Expr) -> Expr:
        return replace(value, sql=with_spark_functions(value.sql))

    def item(self, value: Expr, alias: Token | None) -> Item:
        name = unquoted(alias or value.name) or re.sub(r"^\((.*)\)$|`", r"\1", value.sql)
        return Item(self.condition(value), name.replace("`", ""))

    def grouping(self, item: Item) -> Item:
        return replace(item, is_grouping=True)

    def items(self, *items: Item) -> list[Item]:
        named = uniquely_named((item.name, item) for item in dict.fromkeys(items))
        return [replace(item, name=name) for name, item in named.items()]

    def selected(self, *items: Item) -> str:
        return ", ".join(item.selected for item in self.items(*items))

    def where(self, condition: Expr) -> str:
        return f"WHERE {condition.sql}"

    def group_by(self, keys: list[Expr], having: Expr | None) -> str:
        clause = f"GROUP BY {', '.join(key.sql for key in keys)}"
        return f"{clause} HAVING {having.sql}" if having else clause

    def ordering(self, key: Expr, direction: Token | None) -> str:
        return f"{key.sql} {direction.upper()}" if direction else key.sql

    def order_by(self, *keys: str) -> str:
        return f"ORDER BY {', '.join(keys)}"

    def limit(self, rows: Token) -> str:
        return f"LIMIT {rows}"

    def query(self, distinct: Token | None, items: str, source: Token | None, *rest: str) -> Select:
        head = f"SELECT {'DISTINCT ' if distinct else ''}{items}"
        return Select(head, source and unquoted(source), " ".join(filter(None, rest)))


@cache
def _parser() -> Lark:
    starts = ["condition", "items", "query"]
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", start=starts)


def _depth(tree: Tree[Token]) -> int:
    depths: dict[int, int] = {}
    for node in tree.iter_subtrees():  # Children come first.
        depths[id(node)] = 1 + max((depths.get(id(child), 0) for child in node.children), default=0)
    return depths[id(tree)]


def _parse(text: str, start: str, sides: Mapping[str, str], place: Place) -> Any:
    if len(text) > MAX_LENGTH:
        raise place.error(f"is longer than the limit of {MAX_LENGTH:,} characters")
    try:
        tree = _parser().parse(text, start)
        if _depth(tree) > MAX_DEPTH:
            raise _TooLargeError
        return _Rules({name.lower(): side for name, side in sides.items()}).transform(tree)
    except _TooLargeError:
        raise place.error(f"nests too deeply; the limit is {MAX_DEPTH} levels") from None
    except UnexpectedInput as error:
        at = error.pos_in_stream or 0
        has_ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        where = "ends too early" if has_ended else f"cannot be read from {text[at : at + 30]!r}"
        raise place.error(f"the rule {where}; for full SQL, use `dsl.type` spark-sql") from None


def parse_condition(text: str, source: str, target: str, place: Place) -> Expr:
    """Its SQL calls the two sides `source` and `target`."""
    condition: Expr = _parse(text, "condition", {source: "source", target: "target"}, place)
    return condition


def parse_items(text: str, source: str, place: Place) -> Sequence[Item]:
    items: Sequence[Item] = _parse(text, "items", {source: ""}, place)
    return items


def parse_query(text: str, default_source: str, place: Place) -> tuple[str, str]:
    """The source that it reads, and its SQL."""
    source = _parse(text, "query", {}, place).source or default_source
    return source, _parse(text, "query", {source: ""}, place).over(source)
