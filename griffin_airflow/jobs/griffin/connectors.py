"""Griffin's data sources as our sources."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, SecretStr

from griffin_airflow.jobs.fields import Many, Setting, Text, nearest
from griffin_airflow.jobs.griffin.files import Connector, DataSource, Part, Rule, letters, one_of
from griffin_airflow.jobs.griffin.filters import row_filter
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sql import over_views, with_spark_functions
from griffin_airflow.jobs.griffin.streams import decode_at_source, kafka_source
from griffin_airflow.jobs.griffin.zones import iana_zone
from griffin_airflow.jobs.sources import Source

Fields = dict[str, Any]
_ALTERNATIVES = {
    "textdir": "use a `file` connector of format text, with a #YYYYMMdd# pattern in its path",
    "elasticsearch": "in a YAML job, name Elasticsearch's Spark `format` and its `spark.packages`",
    "custom": "in a YAML job, name any Spark data source as the `format`, with its `options`",
}


class _SchemaField(Part):
    name: Text
    type: Text
    nullable: bool = True


class _File(Part):
    format: Annotated[str, one_of("parquet", "orc", "avro", "text", "csv", "tsv", "json")] = (
        "parquet"
    )
    paths: Annotated[Many[Text], Field(min_length=1)]
    skip_error_paths: bool = Field(default=False, alias="skipErrorPaths")
    options: Mapping[str, Setting] = Field(default_factory=dict)
    columns: tuple[_SchemaField, ...] = Field(default=(), alias="schema")


class _Avro(Part):
    file_path: str = ""
    file_name: str = ""


class _Hive(Part):
    database: str = ""
    table_name: Text
    where: str = ""


class _Jdbc(Part):
    url: SecretStr
    user: Setting
    password: Setting = Field(repr=False)
    driver: str = ""
    database: str = ""
    tablename: str = ""
    where: str = ""
    sql: str = ""


class _DoneFile(Part):
    root_path: str = ""
    path: Text


def _file(connector: Connector, place: Place, name: str) -> Fields:
    config = place.read(_File, connector.config)
    options = {key.lower(): value.lower() for key, value in config.options.items()}
    fields: Fields = {
        "path": config.paths,
        "format": config.format,
        "options": config.options,
        "columns": {column.name.lower(): column.type for column in config.columns} or None,
        "skip_absent_paths": config.skip_error_paths,
    }
    if config.format in ("csv", "tsv"):
        fields["infer_types"] = options.get("inferschema") == "true"
        # Spark's default, and so Griffin's: what cannot be read is null, for a measure to find.
        fields["malformed"] = "error" if options.get("mode") == "failfast" else "keep"
    return fields


def _avro(connector: Connector, place: Place, name: str) -> Fields:
    config = place.read(_Avro, connector.config)
    # 0.5, whose files have `connectors`, joins the two; later versions prefer the path.
    is_joined = ".connectors[" in place.keys
    path = config.file_path + config.file_name if is_joined else config.file_path
    if not (path := path or config.file_name):
        raise place.error("give `file.name` or `file.path`")
    return {"path": path, "format": "avro"}


def _hive(connector: Connector, place: Place, name: str) -> Fields:
    config = place.read(_Hive, connector.config)
    rows = row_filter(with_spark_functions(config.where), place / "where", commas_are_or=True)
    return {"table": f"{config.database or 'default'}.{config.table_name}"} | rows


def _jdbc(connector: Connector, place: Place, name: str) -> Fields:
    config = place.read(_Jdbc, connector.config)
    login = {"url": config.url, "user": config.user, "password": config.password}
    conn_id = "griffin_" + re.sub(r"\W+", "_", name).strip("_")
    place.note(f"put the URL, user and password in an Airflow connection named {conn_id!r}")
    fields = {"jdbc": {"conn_id": conn_id, "driver": config.driver or None, "login": login}}
    if config.sql:
        return fields | {"query": config.sql}
    if not config.tablename:
        raise place.error("give `tablename` or `sql`")
    table = ".".join(filter(None, [config.database, config.tablename]))
    rows = row_filter(config.where, place / "where", commas_are_or=False)
    if where := rows.pop("where", None):  # In the database's own dialect, so it runs there.
        return fields | rows | {"query": f"SELECT * FROM {table} WHERE {where}"}
    return fields | rows | {"table": table}


_READERS: dict[str, Callable[[Connector, Place, str], Fields]] = {
    "file": _file,
    "avro": _avro,
    "hive": _hive,
    "jdbc": _jdbc,
    "kafka": kafka_source,
}


def operation(rule: Rule, place: Place) -> Any:
    """A df-ops rule as a step of `prepare`."""
    if letters(rule.rule) == "fromjson":
        return {"from_json": rule.details.get("col.name") or True}
    if letters(rule.rule) == "clear":
        return "SELECT * FROM this WHERE false"
    raise (place / "rule").error(f"there is no operation {rule.rule!r}; use from_json or clear")


def _prepare(connector: Connector, place: Place) -> list[Any]:
    steps, previous = [], connector.dataframe_name or "this"
    for n, step in enumerate(connector.pre_proc):
        here = place / f"pre.proc[{n}]"
        if step.language == "griffin-dsl":
            raise (here / "dsl.type").error("must be spark-sql or df-ops")
        names = [name for name in (previous, connector.dataframe_name) if name]
        if step.language == "spark-sql":
            query = with_spark_functions(step.rule)
            used = [name for name in names if name.lower() in query.lower()]
            steps.append(over_views(query, dict.fromkeys(used, "this")))
        elif step.in_dataframe_name in ("", "this", *names):
            steps.append(operation(step, here))
        else:
            raise (here / "in.dataframe.name").error("a step reads only the step before it")
        previous = step.out_dataframe_name or "this"
    return steps


def _done_files(connector: Connector, place: Place) -> list[str]:
    files = []
    for n, predicate in enumerate(connector.predicates):
        here = place / f"predicates[{n}]"
        if predicate.type != "file.exist":
            here.note(f"no equivalent for a {predicate.type!r} predicate; use an Airflow sensor")
            continue
        config = (here / "config").read(_DoneFile, predicate.config)
        files += [config.root_path + path.strip() for path in config.path.split(",")]
    return files


def _source(connector: Connector, place: Place, name: str) -> Fields:
    kind = letters(connector.type)
    if kind not in _READERS:
        advice = _ALTERNATIVES.get(kind) or nearest(connector.type, _READERS)
        raise (place / "type").error(f"the {connector.type!r} connector is not supported; {advice}")
    fields = _READERS[kind](connector, place / "config", name)
    fields |= {"prepare": _prepare(connector, place), "done_file": _done_files(connector, place)}
    if connector.data_time_zone:
        fields["timezone"] = iana_zone(connector.data_time_zone, place / "data.time.zone")
    decode_at_source(fields)
    place.read(Source, fields)
    return fields


def source_names(data_source: DataSource) -> list[str]:
    """Our source for each connector. The first takes in the rows of the others."""
    more = range(2, len(data_source.placed_connectors) + 1)
    return [data_source.name, *(f"{data_source.name}__{n}" for n in more)]


def translate_sources(data_sources: Sequence[DataSource], file: Place) -> dict[str, Fields]:
    sources: dict[str, Fields] = {}
    for n, data_source in enumerate(data_sources):
        place, names = file / f"data.sources[{n}]", source_names(data_source)
        if data_source.name in sources:
            place.note(f"left out, as in Griffin: the name {data_source.name!r} is taken")
            continue
        if not data_source.placed_connectors:
            raise place.error("give a `connector`")
        for name, (key, connector) in zip(
            names, data_source.placed_connectors.items(), strict=True
        ):
            sources[name] = _source(connector, place / key, name)
        if names[1:]:
            sources[data_source.name]["prepare"].append({"union": names[1:]})
    return sources
