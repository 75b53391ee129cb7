"""Validity: each rule is one condition on a row."""

import re
from collections.abc import Iterator, Sequence

from griffin_airflow.engine import sql
from griffin_airflow.engine.conditions import as_timestamp, has_type, users_condition
from griffin_airflow.engine.plans import (
    Plan,
    count_marked,
    row_by_row,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures.validity import Rule, Validity, Value


def plan(measure: Validity, table: Table, cohort: Cohort) -> Plan:
    return count_marked(table, row_by_row(broken_rules(measure, table)), "valid", "invalid")


def broken_rules(measure: Validity, table: Table) -> dict[str, str]:
    broken = {}
    for name, rule in measure.named_rules.items():
        tests = [users_condition(table, rule.condition)] if rule.condition else []
        excused = ""
        if rule.column:
            column = table.column(rule.column)
            tests += _tests(rule, column)
            excused = f"{column.sql} IS NULL OR " if rule.allow_null else ""
        broken[name] = sql.fails(excused + sql.all_of(tests))
    return broken


def _tests(rule: Rule, column: Column) -> Iterator[str]:
    if rule.not_null:
        yield f"{column.sql} IS NOT NULL"
    if rule.format:
        yield f"{as_timestamp(column, rule.format)} IS NOT NULL"
    elif rule.type:
        yield has_type(column, rule.type)
    for operator, limit in ((">=", rule.min), ("<=", rule.max)):
        if limit is not None:
            yield _compare(rule, column, operator, limit)
    for operator, length in (("=", rule.length), (">=", rule.min_length), ("<=", rule.max_length)):
        if length is not None:
            yield f"length({column.text}) {operator} {length}"
    if rule.pattern:
        yield f"{column.text} RLIKE " + sql.literal(rf"\A(?:{rule.pattern})\z")
    if rule.allowed:
        yield _is_allowed(column, rule.allowed)


def _compare(rule: Rule, column: Column, operator: str, limit: int | float | str) -> str:
    if isinstance(limit, str) and (column.is_time or re.match(r"\d{4}-\d\d-\d\d", limit)):
        time = as_timestamp(column, rule.format)
        # A limit that names a day takes in the whole of it.
        value = f"to_date({time})" if len(limit) <= len("2000-01-01") else time
        return f"{value} {operator} CAST({sql.literal(limit)} AS timestamp)"
    if isinstance(limit, str) and column.is_text:
        return f"{column.sql} {operator} {sql.literal(limit)}"
    if column.is_time or isinstance(limit, str):
        kind = column.type.simpleString()
        raise MeasureError(f"column {column.name!r} is of type {kind}, which {limit!r} is not")
    within = f"{column.number} {operator} {sql.literal(limit)}"
    # Spark puts NaN above every number.
    may_be_nan = column.is_float or not column.is_numeric
    return f"{within} AND NOT isnan({column.number})" if may_be_nan and operator == ">=" else within


def _is_allowed(column: Column, allowed: Sequence[Value]) -> str:
    texts = [value for value in allowed if isinstance(value, str)]
    flags = [str(value).lower() for value in allowed if isinstance(value, bool)]
    numbers = [value for value in allowed if not isinstance(value, str | bool)]
    tests = {column.text: texts, f"lower({column.text})": flags}
    is_id = column.is_text and all(isinstance(number, int) for number in numbers)
    # Text is held to an integer's own spelling, so that `007` is not taken for 7.
    if is_id:
        tests[column.text] = [*texts, *map(str, numbers)]
    listed = [sql.is_in(value, values) for value, values in tests.items() if values]
    return sql.any_of(
        listed if is_id or not numbers else [*listed, sql.is_in(column.number, numbers)]
    )
