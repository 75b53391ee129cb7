"""Profiling: statistics for each column. NaN and infinity are counted, and left out of the rest."""

from decimal import ROUND_HALF_EVEN, Context, Decimal
from math import isfinite, sqrt
from typing import Any

from pydantic import JsonValue
from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import comparable
from griffin_airflow.engine.plans import (
    Aggregate,
    Plan,
    Values,
    aggregate,
    json_value,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.jobs.measures import Profiling
from griffin_airflow.metrics.results import Figures

_COLUMNS_PER_SCAN = 4
_FOUR_DIGIT_YEARS = "-6e16 AND 25e16"  # In microseconds.
_MOMENTS = ("avg", "std_dev", "variance", "kurtosis")


def plan(measure: Profiling, table: Table, cohort: Cohort) -> Plan:
    order = {name: position for position, name in enumerate(table.names)}
    columns = sorted(table.columns(measure.columns), key=lambda c: order.get(c.sql, len(order)))
    if measure.sample < 1:
        # By the row's content, so that every scan and every run takes the same rows.
        row = ", ".join(comparable(column).sql for column in table.columns())
        table = table.filtered(f"pmod(xxhash64({row}), 1000000) < {measure.sample * 1e6:.0f}")
    total = aggregate(table, "count(*)")
    profiles = {
        column: _aggregates(measure, table, column, position)
        for position, column in enumerate(columns)
    }

    def figures(values: Values) -> Figures:
        metrics: dict[str, JsonValue] = {"total": values.count(total)}
        for column, wanted in profiles.items():
            found = {name: values[statistic] for name, statistic in wanted.items()}
            for name, value in _statistics(measure, column, values.count(total), found).items():
                metrics[f"{column.name}.{name}"] = value
        return Figures(metrics=metrics)

    return Plan([total, *(a for wanted in profiles.values() for a in wanted.values())], figures)


def _aggregates(
    measure: Profiling, table: Table, column: Column, position: int
) -> dict[str, Aggregate]:
    value, length = column.sql, _length(column)
    plain = {
        "count": f"count({value})",
        "min_col_len": f"min({length})",
        "max_col_len": f"max({length})",
        "sum_col_len": f"sum({length})",
    }
    if column.is_float:
        plain["nan_count"] = f"count_if(isnan({value}))"
        plain["infinite_count"] = f"count_if(abs({value}) = double('inf'))"
        value = f"if(abs({value}) < double('inf'), {value}, NULL)"
    if column.is_numeric:
        plain |= {"min": f"min({value})", "max": f"max({value})"}
        plain |= {"avg": f"avg(double({value}))", "variance": f"var_samp({value})"}
        plain["kurtosis"] = f"kurtosis({value})"
    lane = position // _COLUMNS_PER_SCAN
    wanted = {name: aggregate(table, text, lane=f"profile {lane}") for name, text in plain.items()}
    if measure.text_extremes and not column.is_numeric and not column.is_nested:
        for name in ("min", "max"):
            wanted[name] = aggregate(table, f"string({name}({value}))", lane="extremes")
    counted = comparable(column).sql
    if measure.distinct == "exact" and measure.sample == 1:
        count = f"count(DISTINCT {counted})"
        wanted["distinct_count"] = aggregate(table, count, lane=f"distinct {position}")
    elif measure.distinct == "approximate" and measure.sample == 1:
        count = f"approx_count_distinct({counted})"
        wanted["approx_distinct_count"] = aggregate(table, count, lane="sketches")
    if measure.top_values:
        wanted["top_values"] = _top_values(table, column, measure.top_values)
    return wanted


def _length(column: Column) -> str:
    """The length of a value's text. For the usual integers and times, without writing it out."""
    value, written_out = column.sql, f"length({column.text})"
    if isinstance(column.type, t.IntegralType) and not column.as_written:
        steps = " ".join(f"WHEN {value} < {10**n} THEN {n}" for n in range(1, 11))
        return f"CASE WHEN {value} < 0 THEN {written_out} {steps} ELSE {written_out} END"
    if isinstance(column.type, t.TimestampType):
        micros = f"unix_micros({value})"
        steps = f"WHEN {micros} NOT BETWEEN {_FOUR_DIGIT_YEARS} THEN {written_out}"
        for zeros, length in zip(range(6, -1, -1), [19, *range(21, 27)], strict=True):
            steps += f" WHEN {micros} % {10**zeros} = 0 THEN {length}"
        return f"CASE {steps} END"
    return written_out


def _top_values(table: Table, column: Column, limit: int) -> Aggregate:
    grouping = ", ".join([*table.keys, "value"])
    texts = sql.select(
        [*table.keys, f"{column.text} AS value"], table.rows, f"{column.sql} IS NOT NULL"
    )
    counted = f"(SELECT {grouping}, count(*) AS n FROM {texts} GROUP BY {grouping})"
    within = f"PARTITION BY {', '.join(table.keys) or '0'} ORDER BY n DESC, value"
    ranked = sql.select(["*", f"row_number() OVER ({within}) AS nth"], counted)
    top = sql.select(["*"], ranked, f"nth <= {limit}")
    return aggregate(table, "sort_array(collect_list(struct(nth, value, n)))", rows=top)


def _statistics(
    measure: Profiling, column: Column, total: int, found: dict[str, Any]
) -> dict[str, JsonValue]:
    count, length = found.pop("count") or 0, found.pop("sum_col_len")
    statistics = {"data_type": column.type.simpleString(), "total": total}
    statistics |= {"null_count": total - count, "avg_col_len": length / count if count else None}
    statistics |= dict.fromkeys(("min", "max", *_MOMENTS)) | found
    statistics |= {name: value or 0 for name, value in found.items() if name.endswith("_count")}
    if found.get("variance") is not None:
        statistics["std_dev"] = sqrt(found["variance"])
    if "top_values" in found:
        top = found["top_values"] or ()
        statistics["top_values"] = [{"value": value, "count": n} for _, value, n in top]
    for name in _MOMENTS:
        statistics[name] = _rounded(statistics[name], measure.round_scale)
    return {name: json_value(value) for name, value in statistics.items()}


def _rounded(value: Any, scale: int | None) -> float | None:
    if value is None or not isfinite(value):  # A moment can overflow, which leaves no value.
        return None
    if scale is None:
        return float(value)
    unit = Decimal(1).scaleb(-scale)
    return float(Decimal(repr(value)).quantize(unit, ROUND_HALF_EVEN, Context(prec=400)))
