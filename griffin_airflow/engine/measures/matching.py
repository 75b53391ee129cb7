"""Looks for each source row in a target, in a way that repeated target rows cannot inflate."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import Side, fingerprint, sides
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures.comparison import Match


@dataclass(frozen=True)
class Comparison:
    match: Match
    source: Side
    target: Side

    @classmethod
    def of(cls, match: Match, source: Table, target: Table) -> "Comparison":
        left, right = sides(source.column(match.source), target.column(match.target))
        if isinstance(left.type, t.StringType) and (match.tolerance or match.time_tolerance):
            kind = t.DoubleType() if match.tolerance else t.TimestampType()
            left, right = (
                Side(f"CAST({side.value} AS {kind.simpleString()})", side.is_null, kind)
                for side in (left, right)
            )
        if match.tolerance and not isinstance(left.type, t.NumericType):
            raise MeasureError(f"{match.source!r} holds no numbers; for times use `time_tolerance`")
        if match.time_tolerance and not Column("", "", left.type).is_time:
            raise MeasureError(f"{match.source!r} holds no times; for numbers use `tolerance`")
        return cls(match, left, right)

    @property
    def is_equality(self) -> bool:
        return self.match.op == "==" and not self.match.tolerance and not self.match.time_tolerance

    def holds(self, source: str, target: str, nulls_match: bool) -> str:
        """Given the names that `carried` columns have on the two sides."""
        left, right, match = f"{source}_value", f"{target}_value", self.match
        if match.op == "!==":
            one_is_null = f"{source}_null != {target}_null"
            return f"{right} != {left}" + (f" OR {one_is_null}" if nulls_match else "")
        test = f"{right} {match.op} {left}"
        if match.tolerance:
            # In decimal where it fits: as doubles, 1.1 and 1.0 are more than 0.1 apart.
            exact = f"CAST({right} AS decimal(36,18)) - CAST({left} AS decimal(36,18))"
            limit = sql.literal(match.tolerance)
            test += f" OR coalesce(abs({exact}) <= {limit}, abs({right} - {left}) <= {limit})"
        if match.time_tolerance:
            later, earlier = (f"unix_micros(CAST({time} AS timestamp))" for time in (right, left))
            test += (
                f" OR abs({later} - {earlier}) <= {match.time_tolerance.total_seconds() * 1e6:.0f}"
            )
        both_null_holds = nulls_match and match.op.endswith("=")
        return test + (f" OR {source}_null AND {target}_null" if both_null_holds else "")


def carried(side: Side, name: str) -> dict[str, str]:
    """Two plain columns. Spark's optimiser loses track of a struct's fields in a subquery."""
    return {f"{name}_value": side.value, f"{name}_null": side.is_null}


def aligned(source: Table, target: Table, cohort: Cohort) -> Table:
    """A row matches only within its window, so a windowed target needs a source by window."""
    return cohort.by_window(source) if target.by_window else source


def with_found(
    rows: str, target: Table, comparisons: Sequence[Comparison], nulls_match: bool, flag: str
) -> str:
    """The rows, with a column `flag`: whether some target row meets every comparison."""
    equal = [comparison for comparison in comparisons if comparison.is_equality]
    other = [comparison for comparison in comparisons if not comparison.is_equality]
    ours = fingerprint([c.source for c in equal], flag)
    theirs = fingerprint([c.target for c in equal], flag)
    # Spark has a faster hash table for one 64-bit key, so the second half is not a join key.
    tests = [f"s.{name} = t.{name}" for name in [*list(ours)[:1], *target.keys]]
    tests += [f"s.{name} ^ t.{name} = 0" for name in list(ours)[1:]]
    for position, comparison in enumerate(other):
        name = f"{flag}_{position}"
        ours |= carried(comparison.source, name)
        theirs |= carried(comparison.target, name)
        tests.append(comparison.holds(f"s.{name}", f"t.{name}", nulls_match))
    usable = None if nulls_match else f"NOT {sql.any_of(c.target.is_null for c in equal)}"
    candidates = sql.select([*sql.aliased(theirs), *target.keys], target.rows, usable)
    found = f"EXISTS (SELECT 1 FROM {candidates} t WHERE {sql.all_of(tests)}) AS {flag}"
    return sql.select(["s.*", found], sql.select(["*", *sql.aliased(ours)], rows) + " s")
