"""Turns the Airflow connections that a job's sources and sinks name into their credentials."""

from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from griffin_airflow.errors import InputError
from griffin_airflow.hooks.connections import get_connection
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sinks import HttpSink
from griffin_airflow.jobs.sources import Jdbc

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
        source.jdbc.conn_id: _options(source.jdbc, f"source {name!r}")
        for name, source in job.sources.items()
        if source.jdbc
    }


def sink_logins(job: Job) -> dict[HttpSink, str]:
    """`user:password` for each HTTP sink that has one. These never reach Spark."""
    logins = {}
    for sink in job.sinks:
        if isinstance(sink, HttpSink) and sink.conn_id:
            connection = get_connection(sink.conn_id, f"{job.where}: an http sink")
            logins[sink] = f"{connection.login or ''}:{connection.password or ''}"
        elif isinstance(sink, HttpSink) and sink.userinfo:
            logins[sink] = unquote(sink.userinfo.get_secret_value())
    return logins


def _options(jdbc: Jdbc, needed_by: str) -> dict[str, str]:
    if not jdbc.login:
        return _jdbc_options(get_connection(jdbc.conn_id, needed_by))
    login = {key: secret.get_secret_value() for key, secret in jdbc.login.items()}
    return _driver_for(login.get("url", "")) | login


def _driver_for(url: str) -> dict[str, str]:
    driver = _JDBC_CLASSES.get(url.removeprefix("jdbc:").partition(":")[0])
    return {"driver": driver} if driver else {}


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
        "driver": extra.get("driver_class"),
        **{key: extra.get(key) for key in _PASSED_ON},
    }
    return _driver_for(url) | {key: str(value) for key, value in options.items() if value}
