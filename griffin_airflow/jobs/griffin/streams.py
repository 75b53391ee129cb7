"""Griffin's Kafka connector, checkpoints and intervals as ours."""

import re
from collections.abc import Mapping
from datetime import timedelta
from math import ceil
from typing import Annotated, Any

from pydantic import Field

from griffin_airflow.jobs.fields import Setting, Text
from griffin_airflow.jobs.griffin.files import Connector, Dq, Duration, Env, Part, one_of
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.secrets import is_secret
from griffin_airflow.jobs.streams import is_sparks_own

_OF_THE_OLD_CONSUMER = re.compile(r"auto\.commit|zookeeper\.|metadata\.broker|offsets\.storage")
_NONE = timedelta()


class _Kafka(Part):
    kafka_config: Mapping[str, Setting]
    topics: Text
    key_type: str = ""
    value_type: Annotated[str, one_of("java.lang.String")] = "java.lang.String"


class _Start(Part):
    auto_offset_reset: Annotated[
        str, one_of("earliest", "latest", smallest="earliest", largest="latest")
    ] = "latest"


class _Checkpoint(Part):
    time_range: Annotated[tuple[Duration, ...], Field(min_length=1, max_length=2)] = (_NONE,)
    ready_time_delay: Duration = timedelta(minutes=1)
    # Accepted and unused: rows are kept beside Spark's checkpoint, and misses are always retried.
    updatable: bool = False
    type: str = ""
    file_path: str = ""
    info_path: str = ""
    ready_time_interval: Duration = _NONE


class _Intervals(Part):
    batch_interval: Duration
    process_interval: Duration


def kafka_source(connector: Connector, place: Place, name: str) -> dict[str, Any]:
    config, inside = place.read(_Kafka, connector.config), place / "kafka.config"
    given = dict(config.kafka_config)
    if not (servers := given.pop("bootstrap.servers", given.get("metadata.broker.list"))):
        raise inside.error("give `bootstrap.servers`")
    start = inside.read(_Start, {"auto.offset.reset": given.get("auto.offset.reset")})
    kafka: dict[str, Any] = {
        "topics": [topic.strip() for topic in config.topics.split(",")],
        "servers": servers,
        "start": start.auto_offset_reset,
        "value": "text",
        "config": {
            key: value
            for key, value in given.items()
            if not (is_secret(key) or is_sparks_own(key) or _OF_THE_OLD_CONSUMER.match(key))
        },
    }
    if login := {key: value for key, value in given.items() if is_secret(key)}:
        conn_id = "griffin_" + re.sub(r"\W+", "_", name).strip("_")
        inside.note(f"put {', '.join(login)} in an Airflow connection named {conn_id!r}")
        kafka |= {"conn_id": conn_id, "login": login}
    return {"kafka": kafka}


def decode_at_source(source: dict[str, Any]) -> None:
    """A leading `from_json` becomes the topic's own decoding, which keeps one growing schema."""
    if "kafka" in source and source["prepare"][:1] in ([{"from_json": c}] for c in (True, "value")):
        source["kafka"]["value"] = "json"
        del source["prepare"][0]


def stream_fields(
    dq: Dq, sources: dict[str, dict[str, Any]], file: Place, env: Env, env_file: Place
) -> dict[str, Any]:
    """The job's `stream`. Each source gains its `time_range`."""
    written = env.spark.model_dump(by_alias=True, include={"batch_interval", "process_interval"})
    intervals, delays = (env_file / "spark").read(_Intervals, written), []
    for n, data_source in enumerate(dq.data_sources):
        place, source = file / f"data.sources[{n}].checkpoint", sources.get(data_source.name, {})
        if data_source.checkpoint is None or "kafka" not in source:
            continue
        checkpoint = place.read(_Checkpoint, data_source.checkpoint)
        source["time_range"] = max(-checkpoint.time_range[0], _NONE)
        if min(checkpoint.time_range[1:], default=_NONE) < _NONE:
            (place / "time.range").note("its end is taken as 0")
        delays.append(checkpoint.ready_time_delay)
    fields = {
        "checkpoint": env.spark.checkpoint_dir or None,
        "window": ceil(intervals.batch_interval.total_seconds()),
        "every": ceil(intervals.process_interval.total_seconds()),
        "clear": env.spark.init_clear,
    }
    # Griffin stamps a message on arrival. Kafka's own stamp is older, so 0 would be too short.
    if (delay := max(delays, default=_NONE)) > _NONE:
        fields["delay"] = ceil(delay.total_seconds())
    return fields
