"""Writes a commented job file that passes on the data that was looked at."""

import json
import re
from collections.abc import Iterator, Sequence
from math import floor, sqrt
from pathlib import PurePosixPath
from typing import Any

from griffin_airflow.jobs.fields import uniquely_named
from griffin_airflow.suggest.looking import TEXT_TYPES, ColumnFacts, Look, Settings

Suggestion = tuple[str, Settings]
"""A comment, and the measure that it explains."""
_LEAST_SHARE_OF_ROWS = 0.7
_MOSTLY = 0.9


def draft(look: Look) -> str:
    place = look.source.get("table") or PurePosixPath(look.source["path"]).name.partition(".")[0]
    name = _plain(place) or "data"
    lines = [f"# Suggested from {sum(look.totals):,} rows. Keep what must hold; delete the rest."]
    if "partition" in look.source:
        lines.append(
            f"# Try it: griffin run THIS_FILE --at {look.windows[-1].start:%Y-%m-%dT%H:%M}"
        )
    lines.append(f"name: {_flow(name)}")
    if "partition" in look.source:
        lines.append("schedule: {start_after: 5m, timezone: UTC}  # A run for each partition.")
    lines += ["sources:", f"  {_flow(name)}:"]
    lines += [f"    {key}: {_flow(value)}" for key, value in look.source.items()]
    lines.append("measures:")
    suggested = uniquely_named((m.pop("name"), (comment, m)) for comment, m in _measures(look))
    for measure_name, (comment, measure) in suggested.items():
        lines += [f"  # {' '.join(comment.split())}", f"  - name: {_flow(_plain(measure_name))}"]
        for key, value in ({"type": measure.pop("type"), "source": name} | measure).items():
            if key == "rules":
                lines += ["    rules:", *(f"      - {_flow(rule)}" for rule in value)]
            else:
                lines.append(f"    {key}: {_flow(value)}")
    return "\n".join(lines) + "\n"


def _measures(look: Look) -> Iterator[Suggestion]:
    fewest, columns = min(look.totals), look.columns
    bounds = {"total": {"min": max(1, floor(fewest * _LEAST_SHARE_OF_ROWS))}}
    yield (
        f"The fewest rows seen were {fewest:,}. Add `anomalies: true` to learn the usual count.",
        {"name": "enough_rows", "type": "volume", "health": {"bounds": bounds}},
    )
    if not look.is_parsed_text:
        types = {column.name: column.each("data_type")[-1] for column in columns}
        is_steady = all(len(column.types) == 1 for column in columns)
        declared = {"columns": types, "allow_added": True} if is_steady else {}
        yield (
            "No column goes or changes type.",
            {"name": "schema", "type": "schema_change"} | declared,
        )
    if filled := [column.name for column in columns if not any(column.each("null_count"))]:
        yield (
            "These were never null.",
            {"name": "filled", "type": "completeness", "columns": filled},
        )
    if rules := [rule for column in columns if (rule := _rule(look, column))]:
        yield "Every value kept to these.", {"name": "valid", "type": "validity", "rules": rules}
    for column in columns:
        yield from _tolerant(look, column)
    if key := next((column for column in columns if column.is_key), None):
        yield "No value repeated.", {"name": "unique", "type": "duplication", "columns": [key.name]}
    profile = {"name": "profile", "type": "profiling", "distinct": "approximate"}
    yield "Statistics for the dashboard; they judge nothing until you bound them.", profile


def _rule(look: Look, column: ColumnFacts) -> Settings | None:
    rule: Settings = {}
    if "string" in column.types and column.each("max_col_len"):
        if kind := next((k for k in TEXT_TYPES if not any(column.wrongly_typed[k])), None):
            rule["type"] = kind
        elif column.categories:
            rule["allowed"] = column.categories
    elif look.is_parsed_text and column.types <= {"bigint", "double"}:
        rule["type"] = "double" if "double" in column.types else "bigint"
    is_finite = not any(column.each("nan_count") + column.each("infinite_count"))
    if "string" not in column.types and is_finite and min(column.each("min"), default=-1) >= 0:
        rule["min"] = 0
    nullable = {"allow_null": True} if any(column.each("null_count")) else {}
    return {"column": column.name} | rule | nullable if rule else None


def _tolerant(look: Look, column: ColumnFacts) -> Iterator[Suggestion]:
    """What holds for most rows gets a threshold a little under the worst that was seen."""
    if any(nulls := column.each("null_count")) and (health := _threshold(nulls, look.totals)):
        yield (
            f"{sum(nulls):,} rows had no {column.name}.",
            {"name": f"{column.name}_filled", "type": "completeness", "columns": [column.name]}
            | health,
        )
    present = sum(look.totals) - sum(nulls)
    if column.wrongly_typed and all(any(wrong) for wrong in column.wrongly_typed.values()):
        kind, wrong = min(column.wrongly_typed.items(), key=lambda item: sum(item[1]))
        if sum(wrong) <= present * (1 - _MOSTLY) and (health := _threshold(wrong, look.totals)):
            rules = [{"column": column.name, "type": kind, "allow_null": True}]
            yield (
                f"{sum(wrong):,} values of {column.name} were not of type {kind}.",
                {"name": f"{column.name}_typed", "type": "validity", "rules": rules} | health,
            )


def _threshold(bad: Sequence[int], totals: Sequence[int]) -> Settings | None:
    """Three standard errors, and at least one point, under the worst window's score."""
    shares = [(1 - n / total, total) for n, total in zip(bad, totals, strict=True)]
    lowest = min(good - max(0.01, 3 * sqrt(good * (1 - good) / n)) for good, n in shares)
    return {"health": {"fail_below": floor(lowest * 100)}} if lowest >= 0.01 else None


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")[:150]


def _flow(value: Any) -> str:
    """YAML on one line. Any text but a plain word is quoted, as JSON quotes it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_word = isinstance(value, str) and re.fullmatch(r"[A-Za-z_/][\w/.-]*", value)
    if is_word and value.lower() not in ("true", "false", "null", "yes", "no", "on", "off"):
        return str(value)
    return json.dumps(value, ensure_ascii=False)
