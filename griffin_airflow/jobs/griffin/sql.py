"""Griffin's SQL as plain Spark SQL. Only the parts that must change are touched."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

_FUNCTIONS = {
    ("index_of", 2): "int(array_position({}, {}) - 1)",
    ("matches", 2): r"regexp_like({}, concat('\\A(?:', {}, ')\\z'))",
    ("reg_replace", 3): "regexp_replace({}, {}, {})",
}
_CALL = re.compile(r"\b(index_of|matches|reg_replace)\s*\(", re.IGNORECASE)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def text_literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def blank_as_null(value: str) -> str:
    """In rules, null and the empty string are one value. This keeps the value's type."""
    return f"if(string({value}) = '', NULL, {value})"


def tokens(sql: str) -> "list[Token]":
    """None at all for text that is no SQL, which Spark will refuse in its own words."""
    import sqlglot

    try:
        return sqlglot.tokenize(sql, dialect="spark")
    except sqlglot.errors.SqlglotError:
        return []


def _pieces(
    sql: str, start: int, following: "Sequence[Token]", is_cut: "Callable[[str], bool]"
) -> tuple[list[str], int]:
    """The text from `start`, cut outside brackets, up to where the enclosing bracket closes."""
    pieces, depth, end = [], 0, len(sql)
    for token in following:
        kind = token.token_type.name
        depth += (kind in ("L_PAREN", "L_BRACKET", "CASE")) - (kind in ("R_PAREN", "R_BRACKET"))
        depth -= kind == "END" and depth > 0
        if depth < 0:
            end = token.start
            break
        if not depth and is_cut(kind):
            pieces.append(sql[start : token.start])
            start = token.end + 1
    return [piece.strip(" ") for piece in (*pieces, sql[start:end])], end


def split(sql: str, at: str) -> list[str]:
    """Cut at each COMMA, AND or OR that is outside brackets and quotes."""
    pieces, end = _pieces(sql, 0, tokens(sql), at.__eq__)
    return pieces if end == len(sql) else [sql]


def with_spark_functions(sql: str) -> str:
    """Spell Griffin's three functions in Spark's own, innermost first."""
    if not _CALL.search(sql):
        return sql
    found = tokens(sql)
    for n in reversed(range(len(found) - 1)):
        name, bracket = found[n], found[n + 1]
        is_qualified = n and found[n - 1].token_type.name == "DOT"
        if is_qualified or not _CALL.fullmatch(sql[name.start : bracket.end + 1]):
            continue
        rest = sql[bracket.end + 1 :]
        arguments, end = _pieces(rest, 0, tokens(rest), "COMMA".__eq__)
        if template := _FUNCTIONS.get((name.text.lower(), len(arguments))):
            sql = sql[: name.start] + template.format(*arguments) + rest[end + 1 :]
    return sql


def over_views(query: str, views: dict[str, str]) -> str:
    """The query, with each of these names standing for another table."""
    named = [
        f"{quoted(name)} AS (SELECT * FROM {quoted(table)})"
        for name, table in views.items()
        if name.lower() != table.lower()
    ]
    inner = query.strip().rstrip(";")
    return f"WITH {', '.join(named)} SELECT * FROM ({inner}\n)" if named else query


def is_grouped(query: str) -> bool:
    """Whether it gives a row for each group. In a batch job, `__tmst` has one value."""
    *before, last = split(query, "GROUP_BY")
    is_single = re.match(r"\s*`?__tmst`?\s*(?![\s,])|.*\bLIMIT\s+1\W*$", last, re.I | re.S)
    return bool(before) and not is_single
