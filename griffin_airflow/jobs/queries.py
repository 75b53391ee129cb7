"""What can be told about a user's SQL from its text. The text itself is never regenerated."""

import logging
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import sqlglot
from sqlglot import exp

logging.getLogger("sqlglot").setLevel(logging.ERROR)
_MIXES_ROWS = (exp.AggFunc, exp.Window, exp.Subquery, exp.Pivot, exp.TableSample, exp.Join)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> exp.Expr | None:
    """None for the corners of Spark's grammar that SQLGlot lacks; Spark has the last word."""
    try:
        return sqlglot.parse_one(text, dialect="spark")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def syntax_problem(text: str) -> str | None:
    try:
        sqlglot.parse_one(text, dialect="spark")
    except sqlglot.ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        return f"the SQL does not parse near {near!r}" if near else "the SQL does not parse"
    except (sqlglot.errors.SqlglotError, RecursionError):
        return "the SQL does not parse; is a quote or a bracket left open?"
    return None


def tables_read(query: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that the query reads, in any letter case."""
    if tree := _parsed(query):
        words = {table.name.lower() for table in tree.find_all(exp.Table) if not table.db}
    else:
        words = set(re.findall(r"(?<=`)[^`]+(?=`)|\w+", query.lower()))
    return [name for name in names if name.lower() in words]


def with_column_carried(query: str, column: str) -> str | None:
    """The query with `column` put first in its select list, if it works row by row."""
    tree = _parsed(query)
    if not isinstance(tree, exp.Select):
        return None
    clauses = {clause for clause, value in tree.args.items() if value}
    is_row_by_row = (
        clauses <= {"expressions", "from", "from_", "where"}
        and len(list(tree.find_all(exp.Select))) == 1
        and not tree.find(*_MIXES_ROWS)
        # Inside a function, as in hash(*), a star would take in the carried column.
        and all(star.parent_select in _holders(star) for star in tree.find_all(exp.Star))
    )
    if not is_row_by_row:
        return None
    after_select = sqlglot.tokenize(query, dialect="spark")[0].end + 1
    return f"{query[:after_select]} {column},{query[after_select:]}"


def _holders(star: exp.Star) -> list[exp.Expr | None]:
    return [star.parent.parent] if isinstance(star.parent, exp.Column) else [star.parent]


def with_exact_comparisons(condition: str, text_columns: Collection[str]) -> str:
    """Spark cuts the text '5.5' down to 5 to compare it with an integer, but not with 5D."""
    tree, ends = _parsed(condition), set()
    for comparison in tree.find_all(*_COMPARISONS) if tree else ():
        operands = [o.this if isinstance(o, exp.Neg) else o for o in comparison.iter_expressions()]
        if any(isinstance(o, exp.Column) and o.name.lower() in text_columns for o in operands):
            # Past 15 digits a double is not exact, and the integer comparison is the better one.
            integers = (o for o in operands if o.is_int and len(o.name) <= 15)
            ends |= {integer.meta["end"] + 1 for integer in integers if "end" in integer.meta}
    for end in sorted(ends, reverse=True):
        condition = f"{condition[:end]}D{condition[end:]}"
    return condition
