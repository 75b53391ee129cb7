"""Looks up an Airflow connection from a task, the API server or the plain command line."""

import sys
from contextlib import nullcontext, redirect_stdout, suppress
from typing import TYPE_CHECKING, cast

from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from airflow.sdk import Connection


def get_connection(conn_id: str, needed_by: str) -> "Connection":
    # Importing Airflow points its log at standard output, which is the CLI's JSON.
    with nullcontext() if "airflow" in sys.modules else redirect_stdout(sys.stderr):
        from airflow.sdk import BaseHook
        from airflow.sdk.exceptions import AirflowNotFoundException

        with suppress(AirflowNotFoundException):
            return BaseHook.get_connection(conn_id)

        from airflow.secrets.metastore import MetastoreBackend
        from sqlalchemy.exc import SQLAlchemyError

        # Outside its own processes, Airflow's SDK does not look in the database. A task may not,
        # and the command line may have none.
        with suppress(RuntimeError, SQLAlchemyError):
            if connection := MetastoreBackend().get_connection(conn_id):
                return cast("Connection", connection)
    raise undefined(conn_id, needed_by)


def undefined(conn_id: str, needed_by: str) -> InputError:
    return InputError(
        f"{needed_by} needs the connection {conn_id!r}, which is not defined or cannot be parsed; "
        f"add it with `airflow connections add` or set $AIRFLOW_CONN_{conn_id.upper()}"
    )
