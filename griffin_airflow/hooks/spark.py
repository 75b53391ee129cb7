"""Chooses where a job's Spark runs: through `spark-submit`, or on a Spark Connect server."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from airflow.sdk.log import mask_secret

from griffin_airflow import settings
from griffin_airflow.engine import catalog_tables
from griffin_airflow.engine.batch_files import write_batches
from griffin_airflow.engine.submitted import Request
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.hooks.connections import get_connection
from griffin_airflow.hooks.sources import refuse_cleartext, source_connections
from griffin_airflow.hooks.staging import file_system
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window

if TYPE_CHECKING:
    from airflow.sdk import Connection
    from pyspark.sql import SparkSession


class Application(Protocol):
    def measure(self, windows: Sequence[Window], staging: str) -> None:
        """Blocks until every batch is in staging. It may run on any thread."""

    def list_tables(self, databases: list[str], staging: str) -> dict[str, Any]:
        """What `catalog_tables.list_tables` finds."""

    def kill(self) -> None: ...


def spark_connection(job: Job, conn_id: str | None = None) -> "Connection | None":
    """None if none is named. The Spark provider would take a missing one to mean YARN."""
    conn_id = conn_id or job.spark.conn_id or settings.option("spark_conn_id")
    return get_connection(conn_id, f"{job.where}: Spark") if conn_id else None


def connect_url(connection: "Connection | None") -> str | None:
    """None if Spark is reached through `spark-submit`."""
    if not connection:
        return os.environ.get("SPARK_REMOTE")
    if connection.conn_type not in ("spark_connect", "spark-connect"):
        return None
    from airflow.providers.apache.spark.hooks.spark_connect import SparkConnectHook

    return SparkConnectHook(connection.conn_id).get_connection_url()


def spark_application(job: Job, conn_id: str | None = None) -> Application:
    """Every connection is looked up here, before anything starts."""
    connection = spark_connection(job, conn_id)
    url = connect_url(connection)
    return _OverConnect(job, url) if url else _Submitted(job, connection)


class _Submitted:
    def __init__(self, job: Job, connection: "Connection | None") -> None:
        from griffin_airflow.hooks.submit import GriffinSubmitHook

        self._job, self._hook = job, GriffinSubmitHook(job, connection, source_connections(job))

    def measure(self, windows: Sequence[Window], staging: str) -> None:
        request = Request(job=self._job, windows=list(windows), staging=staging)
        self._hook.run("griffin_airflow.engine.submitted", request.model_dump_json(), staging)

    def list_tables(self, databases: list[str], staging: str) -> dict[str, Any]:
        request = json.dumps({"databases": databases, "staging": staging})
        self._hook.run(catalog_tables.__name__, request, staging)
        files, folder = file_system(staging)
        return dict(json.loads(files.cat_file(f"{folder}/{catalog_tables.FILE}")))

    def kill(self) -> None:
        self._hook.on_kill()


class _OverConnect:
    """The engine runs in the worker, and sends its queries to the server."""

    def __init__(self, job: Job, url: str) -> None:
        self._job, self._url, self._connections = job, url, source_connections(job)
        self._spark: SparkSession | None = None
        for token in re.findall(";token=([^;]+)", url):  # As the URL spells it.
            mask_secret(token)
        refuse_cleartext(job, url, self._connections)

    def measure(self, windows: Sequence[Window], staging: str) -> None:
        from griffin_airflow.engine.measuring import measure
        from griffin_airflow.engine.session import connect_session

        files, folder = file_system(staging)

        def write(path: str, content: bytes) -> None:
            files.makedirs(posixpath.dirname(path), exist_ok=True)
            files.pipe_file(path, content)

        try:
            with connect_session(self._url) as self._spark:
                batches = measure(self._spark, self._job, windows, self._connections)
                write_batches(batches, folder, write, files.mv)
        except GriffinError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:400]
            raise MeasureError(f"the run on Spark Connect failed: {cause}") from None

    def list_tables(self, databases: list[str], staging: str) -> dict[str, Any]:
        from griffin_airflow.engine.session import connect_session

        with connect_session(self._url) as self._spark:
            return catalog_tables.list_tables(self._spark, databases)

    def kill(self) -> None:
        if self._spark:
            with suppress(Exception):  # The server may be what has gone.
                self._spark.interruptAll()
                self._spark.stop()
