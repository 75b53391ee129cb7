"""Turns the Airflow connections that a job's sources name into Spark's reader options."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from griffin_airflow.errors import InputError
from griffin_airflow.hooks.connections import get_connection
from griffin_airflow.jobs.job import Job

if TYPE_CHECKING:
    from airflow.sdk import Connection

_JDBC_SCHEMES = {"postgres": "postgresql", "postgresql": "postgresql", "mysql": "mysql"}
_JDBC_CLASSES = {
    "postgresql": "org.postgresql.Driver",
    "mysql": "com.mysql.cj.jdbc.Driver",
    "mariadb": "org.mariadb.jdbc.Driver",
}
_PASSED_ON = ("sslmode", "sslrootcert", "sslcert", "sslkey")


def source_connections(job: Job) -> dict[str, dict[str, str]]:
    """These hold passwords: they may reach the driver's memory and nothing else."""
    return {
        source.jdbc.conn_id: _jdbc_options(get_connection(source.jdbc.conn_id, f"source {name!r}"))
        for name, source in job.sources.items()
        if source.jdbc
    }


def _jdbc_options(connection: "Connection") -> dict[str, str]:
    url, extra = connection.host or "", connection.extra_dejson
    if not url.startswith("jdbc:"):
        if not (scheme := _JDBC_SCHEMES.get(connection.conn_type or "")):
            raise InputError(
                f"connection {connection.conn_id!r} must be of type postgres or mysql, "
                "or have a jdbc: URL as its host"
            )
        port = f":{connection.port}" if connection.port else ""
        url = f"jdbc:{scheme}://{url}{port}/{quote(connection.schema or '')}"
    options = {
        "url": url,
        "user": connection.login,
        "password": connection.password,
        "driver": extra.get("driver_class") or _JDBC_CLASSES.get(url.split(":")[1]),
        **{key: extra.get(key) for key in _PASSED_ON},
    }
    return {key: str(value) for key, value in options.items() if value}
