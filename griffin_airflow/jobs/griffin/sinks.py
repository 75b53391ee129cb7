"""The sinks of an env.json that a job names, as ours."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from griffin_airflow.jobs.fields import Text, nearest
from griffin_airflow.jobs.griffin.files import Duration, Env, Part, Sink, letters, one_of
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.sinks import ConsoleSink, HdfsSink, HttpSink

_SAME_TYPES = {"log": "console", "es": "http", "elasticsearch": "http", "mongodb": "mongo"}
_ALTERNATIVES = {
    "mongo": "read the metrics from the store, or take them from an `http` sink",
    "custom": "take the documents from an `http` sink, or from a downstream Airflow task",
}


class _Console(Part):
    num_rows: int | None = Field(default=None, alias="numRows")
    max_log_lines: int = 20
    truncate: bool = True


class _Hdfs(Part):
    path: Text
    max_persist_lines: int = -1
    max_lines_per_file: int = 10_000


class _Http(Part):
    api: Text
    method: Annotated[str, one_of("post", "put")] = "post"
    connection_timeout: Duration = timedelta()
    retry: int = 10


def _kind(written: str) -> str:
    return _SAME_TYPES.get(letters(written), letters(written))


def _translate(sink: Sink, place: Place) -> ConsoleSink | HdfsSink | HttpSink:
    kind, inside = _kind(sink.type), place / "config"
    if kind == "console":
        console = inside.read(_Console, sink.config)
        rows = console.max_log_lines if console.num_rows is None else console.num_rows
        return ConsoleSink(rows=min(max(rows, 0), 10_000), truncate=console.truncate)
    if kind == "hdfs":
        hdfs = inside.read(_Hdfs, sink.config)
        return HdfsSink(
            path=hdfs.path,
            max_rows=hdfs.max_persist_lines if hdfs.max_persist_lines >= 0 else None,
            rows_per_file=min(max(hdfs.max_lines_per_file, 1), 1_000_000),
        )
    if kind == "http":
        http = inside.read(_Http, sink.config)
        fields = {"url": http.api, "method": http.method, "retries": min(max(http.retry, 0), 100)}
        if http.connection_timeout > timedelta():
            fields["timeout"] = http.connection_timeout
        translated = (inside / "api").read(HttpSink, fields)
        if translated.userinfo:
            inside.note("put the URL's user and password in an Airflow connection; set `conn_id`")
        return translated
    advice = _ALTERNATIVES.get(kind) or nearest(sink.type, ["console", "hdfs", "elasticsearch"])
    raise (place / "type").error(f"the {sink.type!r} sink is not supported; {advice}")


def translate_sinks(
    wanted: Sequence[str], job_file: Place, env: Env, env_file: Place
) -> list[ConsoleSink | HdfsSink | HttpSink]:
    """From 0.6 on a job names its sinks. In 0.5 they have no names, and it gives their types."""
    names = [sink.name.lower() for sink in env.sinks]
    if any(names) or not env.sinks:
        for name in wanted:
            if name.lower() not in names:
                hint = nearest(name, filter(None, names)) if any(names) else "it has none"
                raise (job_file / "sinks").error(f"{env_file} has no sink named {name!r}; {hint}")
        chosen = [name in map(str.lower, wanted) for name in names]
    else:
        kinds = set(map(_kind, wanted)) & {"console", "hdfs", "http", *_ALTERNATIVES} or {"http"}
        chosen = [_kind(sink.type) in kinds for sink in env.sinks]
    return [
        _translate(sink, env_file / f"sinks[{n}]") for n, sink in enumerate(env.sinks) if chosen[n]
    ]
