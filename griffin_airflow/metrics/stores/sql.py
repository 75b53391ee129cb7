"""Results in SQLite or PostgreSQL."""

from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError, SQLAlchemyError

from griffin_airflow.errors import InputError, StoreError
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result
from griffin_airflow.metrics.stores import rows, sql_tables
from griffin_airflow.metrics.stores.base import Store
from griffin_airflow.metrics.stores.points import Point
from griffin_airflow.metrics.stores.retries import with_retries
from griffin_airflow.metrics.stores.sql_tables import results as table

T = TypeVar("T")
Condition = sql.ColumnElement[bool]
_PATIENCE = {
    "sqlite": {"timeout": 30},
    "postgresql": {"connect_timeout": 10, "tcp_user_timeout": 60_000},
}
_UNCHANGED = (*rows.KEY, "measured_us", "revision")


class SqlStore(Store):
    """Connects, and creates its tables, when it is first used. Threads may share it."""

    def __init__(self, url: str | sql.URL, *, retries: int = 4) -> None:
        try:
            self._url = sql.make_url(url)
        except (ArgumentError, ValueError):
            raise InputError("the store's address is not a database URL") from None
        self._backend = self._url.get_backend_name()
        if self._backend not in _PATIENCE:
            raise InputError(f"a SQL store is SQLite or PostgreSQL, not {self._backend}")
        self.name = f"the store at {self._url.set(query={}).render_as_string(hide_password=True)}"
        patience = {k: v for k, v in _PATIENCE[self._backend].items() if k not in self._url.query}
        try:
            self._engine = sql.create_engine(
                self._url, connect_args=patience, hide_parameters=True, pool_pre_ping=True
            )
        except ImportError:
            raise InputError(f"{self.name} needs `pip install griffin-airflow[postgres]`") from None
        self._insert = import_module(f"sqlalchemy.dialects.{self._backend}").insert
        self._retries = retries
        self._is_set_up = False

    def transact(self, work: Callable[[sql.Connection], T]) -> T:
        """Do some work in one transaction, and again if the database was out of reach."""
        try:
            return with_retries(lambda: self._attempt(work), self._retries, OperationalError)
        except (SQLAlchemyError, OSError) as error:
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            raise StoreError(f"{self.name} failed: {cause}") from None

    def _attempt(self, work: Callable[[sql.Connection], T]) -> T:
        if not self._is_set_up:
            if self._backend == "sqlite" and self._url.database:
                Path(self._url.database).parent.mkdir(parents=True, exist_ok=True)
            with self._engine.begin() as connection:
                rows.check_format(sql_tables.set_up(connection), self.name)
            self._is_set_up = True
        with self._engine.begin() as connection:
            return work(connection)

    def write(self, results: Sequence[Result]) -> None:
        if not (values := rows.rows_of(results)):
            return
        names = sorted({(result.job, result.measure) for result in results})
        insert = self._insert(table)
        replacements = {name: insert.excluded[name] for name in values[0] if name not in rows.KEY}
        replace = insert.on_conflict_do_update(index_elements=rows.KEY, set_=replacements)

        def upsert(connection: sql.Connection) -> None:
            connection.execute(
                self._insert(sql_tables.series).on_conflict_do_nothing(),
                [{"job": job, "measure": measure} for job, measure in names],
            )
            connection.execute(replace, values)

        self.transact(upsert)

    def revise(self, changes: Sequence[tuple[Result, Result]]) -> None:
        values = []
        for old, new in changes:
            before, after = rows.row_of(old), rows.row_of(new)
            del after["measuring"]
            values.append(after | {f"old_{name}": before[name] for name in _UNCHANGED})
        unchanged = [table.c[name] == sql.bindparam(f"old_{name}") for name in _UNCHANGED]
        if values:
            self.transact(lambda db: db.execute(table.update().where(*unchanged), values))

    def mark_measuring(self, job: str, measures: Sequence[str], windows: Sequence[Window]) -> None:
        update = table.update().where(table.c.measure.in_(measures)).values(measuring=True)
        self.transact(lambda db: [db.execute(update.where(*c)) for c in _among(job, windows)])

    def read(self, job: str, windows: Sequence[Window]) -> list[Result]:
        return self._select([_documents().where(*c) for c in _among(job, windows)])

    def history(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int | None = None,
        oldest: bool = False,
    ) -> list[Result]:
        order = [table.c[name].asc() if oldest else table.c[name].desc() for name in rows.ORDER]
        query = _documents().where(*_within(job, measure, start, end))
        return self._select([query.order_by(*order).limit(limit)])

    def checksum(
        self, job: str, measure: str, *, start: datetime | None = None, end: datetime | None = None
    ) -> int:
        query = sql.select(sql.func.sum(table.c.revision)).where(*_within(job, measure, start, end))
        return int(self.transact(lambda db: db.scalar(query)) or 0)

    def latest(self) -> list[Result]:
        series, other = sql_tables.series, table.alias()
        same = (other.c.job == series.c.job, other.c.measure == series.c.measure)
        newest = sql.select(sql.func.max(other.c.start_us)).where(*same).scalar_subquery()

        def field(name: str) -> sql.ScalarSelect[Any]:
            # As subqueries, so that no planner chooses to walk the results instead.
            its = (table.c.job == series.c.job, table.c.measure == series.c.measure)
            query = sql.select(table.c[name]).where(
                *its, table.c.start_us == newest.correlate(series)
            )
            return query.order_by(table.c.end_us.desc()).limit(1).scalar_subquery()

        return self._select([sql.select(field("document"), field("measuring")).select_from(series)])

    def points(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int,
    ) -> list[Point]:
        query = sql.select(*(table.c[name] for name in Point._fields))
        query = query.where(*_within(job, measure, start, end)).limit(limit)
        query = query.order_by(*(table.c[name].desc() for name in rows.ORDER))
        found = self.transact(lambda db: db.execute(query).all())
        return [Point(*row) for row in reversed(found)]

    def delete(self, job: str, measure: str | None = None) -> None:
        # Its row in `series` stays: a rival writer may be counting on it.
        self.transact(
            lambda db: db.execute(table.delete().where(*_within(job, measure, None, None)))
        )

    def stop_retrying(self) -> None:
        self._retries = 0

    def close(self) -> None:
        self._engine.dispose()

    def _select(self, queries: Sequence[sql.Executable]) -> list[Result]:
        found = self.transact(lambda db: [row for query in queries for row in db.execute(query)])
        return rows.in_order(rows.result_of(*row) for row in found if row[0])


def _documents() -> sql.Select[Any, Any]:
    return sql.select(table.c.document, table.c.measuring)


def _among(job: str, windows: Sequence[Window]) -> list[list[Condition]]:
    """The conditions for each batch of windows, as a statement takes only so many values."""
    spans = sorted({(rows.microseconds(w.start), rows.microseconds(w.end)) for w in windows})
    return [
        [
            table.c.job == job,
            # Implied by the pairs, but it is what lets SQLite use the key.
            table.c.start_us.in_([start for start, _ in batch]),
            sql.tuple_(table.c.start_us, table.c.end_us).in_(batch),
        ]
        for batch in rows.batches(spans)
    ]


def _within(
    job: str, measure: str | None, start: datetime | None, end: datetime | None
) -> list[Condition]:
    conditions = [table.c.job == job]
    if measure is not None:
        conditions.append(table.c.measure == measure)
    if start:
        conditions.append(table.c.start_us >= rows.microseconds(start))
    if end:
        conditions.append(table.c.start_us < rows.microseconds(end))
    return conditions
