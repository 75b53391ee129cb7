"""Opens the store that a job names. Airflow is imported only to look a connection up."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

from sqlalchemy import URL

from griffin_airflow import settings
from griffin_airflow.errors import InputError
from griffin_airflow.hooks.connections import get_connection, undefined
from griffin_airflow.metrics.stores.base import Store
from griffin_airflow.metrics.stores.sql import SqlStore

if TYPE_CHECKING:
    from airflow.sdk import Connection

_LIBPQ_OPTIONS = re.compile(r"ssl\w+|options|connect_timeout|keepalives\w*|target_session_attrs")


def open_store(conn_id: str | None = None) -> Store:
    """The connection given, else `[griffin] store_conn_id`, else SQLite in $AIRFLOW_HOME."""
    if not (conn_id := conn_id or settings.option("store_conn_id")):
        return _default_store()
    return _store_of(get_connection(conn_id, "the store"))


async def aopen_store(conn_id: str | None = None) -> Store:
    """`open_store` for a trigger. The store's own methods block: use `asyncio.to_thread`."""
    if not (conn_id := conn_id or settings.option("store_conn_id")):
        return _default_store()
    from airflow.sdk import BaseHook
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        return _store_of(await BaseHook.aget_connection(conn_id))
    except AirflowNotFoundException:
        raise undefined(conn_id, "the store") from None


def _default_store() -> Store:
    if executor := settings.remote_executor():
        raise InputError(
            f"{executor} runs tasks on other machines, and each would write its own SQLite "
            "file; set `[griffin] store_conn_id` ($AIRFLOW__GRIFFIN__STORE_CONN_ID) or the job's "
            "`store` to a PostgreSQL or Elasticsearch connection"
        )
    return SqlStore(URL.create("sqlite", database=str(settings.griffin_home() / "results.db")))


def _store_of(connection: "Connection") -> Store:
    match connection.conn_type:
        case "elasticsearch":
            return _elasticsearch(connection)
        case "postgres" | "postgresql":
            return _postgres(connection)
        case "sqlite":
            return _sqlite(connection)
    raise InputError(
        f"connection {connection.conn_id!r} is of type {connection.conn_type!r}, and a store "
        "needs elasticsearch, postgres or sqlite"
    )


def _sqlite(connection: "Connection") -> Store:
    # The URI sqlite:////data/results.db puts the path in the schema, and the form in the host.
    path = unquote(connection.host or connection.schema or "")
    if not os.path.isabs(path):  # noqa: PTH117
        raise InputError(f"connection {connection.conn_id!r}: its host must be an absolute path")
    return SqlStore(URL.create("sqlite", database=path))


def _postgres(connection: "Connection") -> Store:
    extra = connection.extra_dejson
    return SqlStore(
        URL.create(
            "postgresql+psycopg",
            username=connection.login or None,
            password=connection.password or None,
            host=connection.host or None,
            port=connection.port,
            database=connection.schema or None,
            query={key: str(extra[key]) for key in extra if _LIBPQ_OPTIONS.fullmatch(key)},
        )
    )


def _elasticsearch(connection: "Connection") -> Store:
    from griffin_airflow.jobs.validation import validate
    from griffin_airflow.metrics.stores.elasticsearch import ElasticsearchStore
    from griffin_airflow.metrics.stores.elasticsearch_client import Server

    host = connection.host or ""
    url = host if "://" in host else f"{connection.schema or 'http'}://{host}"
    options = {k: v for k, v in connection.extra_dejson.items() if k in Server.model_fields}
    login = {"login": connection.login, "password": connection.password}
    fields = options | login | {"url": url, "port": connection.port}
    return ElasticsearchStore(validate(Server, fields, f"connection {connection.conn_id!r}"))
