"""What the planner asks of every kind of source."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Protocol

from griffin_airflow.engine import sql
from griffin_airflow.engine.failures import NoDataError
from griffin_airflow.engine.tables import WINDOW, Table
from griffin_airflow.metrics.results import Status

Values = tuple[sql.Constant, ...]
"""One spelling of a partition: a value for each partition column."""


class Reader(Protocol):
    def shape(self, window: int) -> Hashable:
        """Windows of one shape have the same columns. Raises if the window cannot be read."""

    def table(self, windows: Sequence[int]) -> Table:
        """The rows of some windows of one shape."""


def missing(source: str, absent: Sequence[str]) -> NoDataError:
    more = f" and {len(absent) - 3} more" if len(absent) > 3 else ""
    return NoDataError(Status.MISSING, f"source {source!r} lacks {', '.join(absent[:3])}{more}")


def in_partitions(rows: str, columns: Sequence[str], wanted: Mapping[int, Iterable[Values]]) -> str:
    """The rows of the partitions that some window wants."""
    if not columns:
        return rows
    # Nested by leading values, which keeps the filter short and lets Spark push it down.
    last_values: dict[Values, set[sql.Constant]] = {}
    for values in chain.from_iterable(wanted.values()):
        last_values.setdefault(values[:-1], set()).add(values[-1])
    condition = sql.any_of(
        sql.all_of(
            [f"{c} = {sql.literal(v)}" for c, v in zip(columns, leading, strict=False)]
            + [sql.is_in(columns[-1], sorted(last, key=str))]
        )
        for leading, last in last_values.items()
    )
    return sql.select(["*"], rows, condition)


def with_windows(
    rows: str, columns: Sequence[str], wanted: Mapping[int, Iterable[Values]], key: str = "{}"
) -> str:
    """Each row once for every window that wants its partition, matched on `key` of each column."""
    names = [f"__value{n}" for n in range(len(columns))]
    listed = dict.fromkeys((window, *values) for window in wanted for values in wanted[window])
    same = sql.all_of(
        f"{key.format(f'r.{column}')} = {key.format(f'w.{name}')}"
        for column, name in zip(columns, names, strict=True)
    )
    return tagged(rows, sql.inline_table([WINDOW, *names], listed), same)


def tagged(rows: str, windows: str, condition: str = "true") -> str:
    """Join rows `r` to a small relation `w` of windows."""
    joined = f"{rows} r JOIN {windows} w ON {condition}"
    return f"(SELECT /*+ BROADCAST(w) */ r.*, w.{WINDOW} FROM {joined})"
