"""A Great Expectations suite. Common expectations become aggregates in the shared scans."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from griffin_airflow.engine import sql
from griffin_airflow.engine.measures.duplication import key_of, key_sizes
from griffin_airflow.engine.measures.native_expectations import Outcome, run_natively
from griffin_airflow.engine.plans import Aggregate, Marks, Plan, Values, aggregate, json_value
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures.expectations import Expectation, Expectations, Suite
from griffin_airflow.metrics.results import Figures

Arguments = Mapping[str, Any]
_COSMETIC = {"result_format", "catch_exceptions", "meta", "include_config", "batch_id", "notes"}
_BETWEEN = {"min_value", "max_value", "strict_min", "strict_max"}


@dataclass(frozen=True)
class _Translated:
    aggregates: tuple[Aggregate, ...]
    outcome: Callable[[Values], Outcome]
    unexpected: str | None = None


def _between(value: str, given: Arguments) -> str:
    tests = [
        f"{value} {operator}{'' if given.get(f'strict_{end}') else '='} {_number(limit)}"
        for end, operator in (("min", ">"), ("max", "<"))
        if (limit := given.get(f"{end}_value")) is not None
    ]
    return sql.all_of(tests)


def _number(value: float) -> str:
    """Great Expectations hands Spark a Python float, which is a double."""
    return f"{value!r}D" if isinstance(value, float) else str(value)


def _in_set(column: Column, given: Arguments) -> str:
    spelled = [sql.literal(v) if column.is_text else _number(v) for v in given["value_set"]]
    return f"{column.sql} IN ({', '.join(spelled)})"


def _matches(column: Column, given: Arguments) -> str:
    return f"{column.sql} RLIKE {sql.literal(given['regex'])}"


# For each: the arguments that we understand, and the condition that a value meets.
_OF_VALUES: dict[str, tuple[set[str], Callable[[Column, Arguments], str]]] = {
    "values_to_not_be_null": (set(), lambda c, _: f"{c.sql} IS NOT NULL"),
    "values_to_be_null": (set(), lambda c, _: f"{c.sql} IS NULL"),
    "values_to_be_between": (_BETWEEN, lambda c, given: _between(c.sql, given)),
    "values_to_be_in_set": ({"value_set"}, _in_set),
    "values_to_not_be_in_set": ({"value_set"}, lambda c, given: f"NOT {_in_set(c, given)}"),
    "values_to_match_regex": ({"regex"}, _matches),
    "values_to_not_match_regex": ({"regex"}, lambda c, given: f"NOT {_matches(c, given)}"),
    "value_lengths_to_be_between": (_BETWEEN, lambda c, g: _between(f"length({c.sql})", g)),
    "value_lengths_to_equal": ({"value"}, lambda c, g: f"length({c.sql}) = {g['value']}"),
}
_OF_COLUMN = {"min": "min", "max": "max", "mean": "avg", "sum": "sum", "stdev": "stddev_samp"}


def plan(measure: Expectations, table: Table, cohort: Cohort) -> Plan:
    assert isinstance(measure.suite, Suite), "loading reads the suite file"
    suite = measure.suite.by_name
    translated = {name: found for name, e in suite.items() if (found := _translate(e, table))}
    native = {name: expectation for name, expectation in suite.items() if name not in translated}
    if native and table.groups:
        raise MeasureError(f"group_by cannot apply to {next(iter(native.values())).type}")

    def figures(values: Values) -> Figures:
        outcomes = {name: found.outcome(values) for name, found in translated.items()}
        if native:
            rows = cohort.only(values.window)[measure.source]
            frame = cohort.workspace.frame(sql.select(rows.names, rows.rows))
            outcomes |= run_natively(frame, native)
        return _figures({name: outcomes[name] for name in suite})

    broken = {name: found.unexpected for name, found in translated.items() if found.unexpected}
    needed = [wanted for found in translated.values() for wanted in found.aggregates]
    return Plan(needed, figures, (lambda rows: Marks(rows, broken)) if broken else None)


def _figures(outcomes: Mapping[str, Outcome]) -> Figures:
    failed = {name: outcome for name, outcome in outcomes.items() if not outcome.success}
    metrics: dict[str, JsonValue] = {"evaluated": len(outcomes)}
    metrics |= {"successful": len(outcomes) - len(failed), "unsuccessful": len(failed)}
    for name, outcome in outcomes.items():
        metrics[f"{name}.success"] = outcome.success
        if outcome.unexpected is not None:
            metrics[f"{name}.unexpected_count"] = outcome.unexpected
        if outcome.observed is not None:
            metrics[f"{name}.observed_value"] = outcome.observed
    return Figures(
        metrics=metrics,
        causes={name: o.unexpected for name, o in outcomes.items() if o.unexpected is not None},
        findings=tuple(f"{name} {outcome.describe()}" for name, outcome in failed.items()),
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _translate(expectation: Expectation, table: Table) -> _Translated | None:
    """None unless the answer is sure to be Great Expectations' own."""
    given = {k: v for k, v in expectation.arguments.items() if v is not None and k not in _COSMETIC}
    name, mostly = given.pop("column", None), given.pop("mostly", 1)
    limits = [given[key] for key in given.keys() & {"min_value", "max_value", "value"}]
    if not all(map(_is_number, [mostly, *limits])):
        return None
    if expectation.type.startswith("expect_table_row_count_to_"):
        if expectation.type.endswith("_to_equal") and given.keys() == {"value"}:
            given = {"min_value": given["value"], "max_value": given["value"]}
        return _observed(table, "count(*)", given) if given and given.keys() <= _BETWEEN else None
    if not isinstance(name, str) or not expectation.type.startswith("expect_column_"):
        return None
    kind = expectation.type.removeprefix("expect_column_")
    if kind == "to_exist" and not given:
        return _Translated((), lambda _: Outcome(name in table.schema.names))
    column = table.column(name)
    if kind == "values_to_be_unique" and not given and not column.is_nested:
        sizes = key_sizes(table.filtered(f"{column.sql} IS NOT NULL"), key_of([column]))
        repeated = aggregate(table, "sum(if(n > 1, n, 0))", rows=sizes)
        return _mostly(repeated, aggregate(table, f"count({column.sql})"), mostly)
    if function := _OF_COLUMN.get(kind.removesuffix("_to_be_between")):
        fits = column.is_numeric and limits and given.keys() <= _BETWEEN
        return _observed(table, f"{function}({column.sql})", given) if fits else None
    if kind not in _OF_VALUES or not _fits(kind, column, given):
        return None
    counted = "true" if kind.endswith("_null") else f"{column.sql} IS NOT NULL"
    unexpected = f"{counted} AND {sql.fails(_OF_VALUES[kind][1](column, given))}"
    counts = (aggregate(table, f"count_if({test})") for test in (unexpected, counted))
    return _mostly(next(counts), next(counts), mostly, unexpected)


def _fits(kind: str, column: Column, given: Arguments) -> bool:
    understood = _OF_VALUES[kind][0]
    needed = given.keys() - {"strict_min", "strict_max"}
    if not given.keys() <= understood or bool(needed) != bool(understood):
        return False
    if "value_set" in given:
        values = given["value_set"] if isinstance(given["value_set"], list) else []
        is_text = column.is_text and all(isinstance(value, str) for value in values)
        return bool(values) and (is_text or (column.is_numeric and all(map(_is_number, values))))
    if kind == "values_to_be_between":
        return column.is_numeric
    return not understood or (column.is_text and isinstance(given.get("regex", ""), str))


def _mostly(
    unexpected: Aggregate, counted: Aggregate, mostly: float, condition: str | None = None
) -> _Translated:
    def outcome(values: Values) -> Outcome:
        bad, rows = values.count(unexpected), values.count(counted)
        return Outcome(not rows or (rows - bad) / rows >= mostly, unexpected=bad)

    return _Translated((unexpected, counted), outcome, condition)


def _observed(table: Table, value: str, given: Arguments) -> _Translated:
    observed = aggregate(table, value)
    is_within = aggregate(table, f"{_between(value, given)} AND NOT isnan({value})")

    def outcome(values: Values) -> Outcome:
        return Outcome(bool(values[is_within]), observed=json_value(values[observed]))

    return _Translated((observed, is_within), outcome)
