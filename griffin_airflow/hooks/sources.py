"""Turns the Airflow connections that a job's sources and sinks name into their credentials."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from griffin_airflow.errors import InputError
from griffin_airflow.hooks.connections import get_connection
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sinks import HttpSink
from griffin_airflow.jobs.sources import Jdbc
from griffin_airflow.jobs.streams import Kafka, is_sparks_own

if TYPE_CHECKING:
    from airflow.sdk import Connection

_JDBC_SCHEMES = {"postgres": "postgresql", "postgresql": "postgresql", "mysql": "mysql"}
_JDBC_CLASSES = {
    "postgresql": "org.postgresql.Driver",
    "mysql": "com.mysql.cj.jdbc.Driver",
    "mariadb": "org.mariadb.jdbc.Driver",
}
_PASSED_ON = ("sslmode", "sslrootcert", "sslcert", "sslkey")


def source_connections(job: Job, *, streaming: bool = False) -> dict[str, dict[str, str]]:
    """These hold passwords: they may reach the driver's memory and nothing else."""
    if job.stream and not streaming:
        raise InputError(f"{job.where}: is a streaming job; use GriffinStreamingOperator")
    brokers = {
        kafka.conn_id: _kafka_settings(kafka, kafka.conn_id, f"source {name!r}")
        for name, kafka in job.topics.items()
        if kafka.conn_id
    }
    return brokers | {
        source.jdbc.conn_id: _options(source.jdbc, f"source {name!r}")
        for name, source in job.sources.items()
        if source.jdbc
    }


def refuse_cleartext(job: Job, url: str, connections: Mapping[str, Mapping[str, str]]) -> None:
    """On Spark Connect, a source's password travels with the query."""
    address, *options = url.lower().split(";")
    is_near = urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
    # The client turns TLS on for a token too.
    is_encrypted = any(o == "use_ssl=true" or o.startswith("token=") for o in options)
    exposed = [
        conn_id
        for conn_id, given in connections.items()
        if given.get("password") or "password=" in given.get("url", "").lower()
    ]
    if exposed and not (is_near or is_encrypted):
        raise InputError(
            f"{job.where}: the password of {exposed[0]!r} would go to Spark Connect unencrypted; "
            "set `use_ssl` for that server"
        )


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


def _kafka_settings(kafka: Kafka, conn_id: str, needed_by: str) -> dict[str, str]:
    """From the connection's fields, or from its extra, as Airflow's Kafka provider keeps them."""
    if kafka.login:
        return {key: secret.get_secret_value() for key, secret in kafka.login.items()}
    connection = get_connection(conn_id, needed_by)
    given = connection.extra_dejson.items()
    settings = {k: str(v) for k, v in given if not is_sparks_own(k) and not k.endswith("_cb")}
    if connection.host:
        port = f":{connection.port}" if connection.port else ""
        settings.setdefault("bootstrap.servers", connection.host + port)
    if "bootstrap.servers" not in settings and not kafka.servers:
        raise InputError(f"connection {conn_id!r} needs a host, or bootstrap.servers in its extra")
    user = settings.pop("sasl.username", connection.login)
    password = settings.pop("sasl.password", connection.password)
    if user:
        mechanism = settings.setdefault("sasl.mechanism", settings.pop("sasl.mechanisms", "PLAIN"))
        module = "scram.Scram" if mechanism.startswith("SCRAM") else "plain.Plain"
        user, password = (json.dumps(text or "", ensure_ascii=False) for text in (user, password))
        settings.setdefault("security.protocol", "SASL_SSL")
        settings["sasl.jaas.config"] = (
            f"org.apache.kafka.common.security.{module}LoginModule required "
            f"username={user} password={password};"
        )
    return settings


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
