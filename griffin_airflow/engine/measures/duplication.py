"""Duplication. Of the rows that share a key, one is non-unique and the others are duplicates."""

from collections.abc import Mapping, Sequence

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import Side, digest, fingerprint
from griffin_airflow.engine.plans import (
    Marks,
    Plan,
    Values,
    aggregate,
)
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Column, Table
from griffin_airflow.jobs.measures import Duplication
from griffin_airflow.metrics.results import Figures

# For each label: which rows have it, and how many of a key's {n} rows that makes.
_LABELS = {
    "duplicate": ("{nth} > 1", "{n} - 1"),
    "unique": ("{n} = 1", "int({n} = 1)"),
    "non_unique": ("{n} > 1 AND {nth} = 1", "int({n} > 1)"),
    "distinct": ("{nth} = 1", "1"),
}


def plan(measure: Duplication, table: Table, cohort: Cohort) -> Plan:
    columns = table.columns(measure.columns)
    key = key_of(columns)
    is_skipped = (
        sql.all_of(f"{c.sql} IS NULL" for c in columns) if measure.skip_null_keys else "false"
    )
    sizes = key_sizes(table.filtered(f"NOT {is_skipped}"), key)
    counts = {"total": aggregate(table, "count(*)")} | {
        label: aggregate(table, f"sum({rows.format(n='n')})", rows=sizes)
        for label, (_, rows) in _LABELS.items()
    }
    rule = f"{measure.bad} {', '.join(measure.columns) or 'row'}"
    prefix = cohort.workspace.unique_name()

    def figures(values: Values) -> Figures:
        metrics = {name: values.count(count) for name, count in counts.items()}
        bad = metrics[measure.bad]
        return Figures(metrics=dict(metrics), total=metrics["total"], bad=bad, causes={rule: bad})

    def marker(rows: str) -> Marks:
        n, nth = f"{prefix}_n", f"{prefix}_nth"
        has_label = _LABELS[measure.bad][0].format(n=n, nth=nth)
        return Marks(
            numbered(table, rows, key, n, nth), {rule: f"{has_label} AND NOT {is_skipped}"}
        )

    return Plan(counts.values(), figures, marker)


def key_of(columns: Sequence[Column]) -> dict[str, str]:
    if len(columns) == 1 and (columns[0].is_numeric or columns[0].is_time):
        return {"__key": columns[0].sql}
    return fingerprint([Side.of(column) for column in columns], "__key")


def key_sizes(table: Table, key: Mapping[str, str]) -> str:
    """A row for each key, with its size `n`."""
    keyed = sql.select([*table.keys, *sql.aliased(key)], table.rows)
    return sql.shuffled_and_grouped(keyed, [*table.keys, *key], ["count(*) AS n"])


def numbered(table: Table, rows: str, key: Mapping[str, str], n: str, nth: str) -> str:
    """The rows, with their key's size and their place in it: the same place on every run."""
    order = digest([Side.of(column) for column in table.columns()])
    by_key = f"PARTITION BY {', '.join([*table.keys, *key.values()])}"
    size = f"count(*) OVER ({by_key}) AS {n}"
    return sql.select(["*", size, f"row_number() OVER ({by_key} ORDER BY {order}) AS {nth}"], rows)
