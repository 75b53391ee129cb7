"""Sorts files by the columns that they hold, so that no file is read by another's schema."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.listing import Partition, exactly, local_path, shown
from griffin_airflow.engine.workspace import Workspace, attempt_each, unwrap
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.sources import Source

MALFORMED = "__malformed"
Files = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """How to read some files."""

    schema_json: str
    format: str
    options: tuple[tuple[str, str], ...]
    keep: str = "true"
    """False for a line that is no row of data, such as a header."""
    advice: str = field(default="", compare=False)
    """What to tell someone whose rows do not fit."""

    @property
    def schema(self) -> t.StructType:
        return t.StructType.fromJson(json.loads(self.schema_json))

    @property
    def is_parsed_text(self) -> bool:
        return self.format in ("csv", "json")


Sorted = dict[Layout, Files]


def schema_of(workspace: Workspace, columns: Mapping[str, str]) -> t.StructType:
    nulls = (f"CAST(NULL AS {sql.type_name(k)}) AS {sql.name(n)}" for n, k in columns.items())
    return workspace.spark.sql(f"SELECT {', '.join(nulls)}").schema


def self_describing(
    workspace: Workspace, source: Source, listed: Mapping[Partition, Sequence[str]]
) -> dict[Partition, Sorted | GriffinError]:
    """Layouts for every format but CSV. Spark is asked once for each set of alike files."""
    file_format = source.file_format
    declared = schema_of(workspace, source.columns) if source.columns else None
    options = source.options | {"columnNameOfCorruptRecord": MALFORMED}
    advice = "if a file holds one array or indented objects, set `options: {multiLine: true}`"

    def layout_of(files: Files) -> Layout | None:
        schema = declared or _inferred(workspace, file_format, options, files).schema
        fields = [t.StructField(f.name, f.dataType) for f in schema if f.name != MALFORMED]
        if not schema.names:
            return None
        if not fields:
            raise MeasureError(f"{shown(files[0])} has no line that is a JSON object: {advice}")
        return Layout(
            t.StructType(fields).json(), file_format, tuple(options.items()), advice=advice
        )

    kinds = attempt_each(lambda p: _alike(workspace, file_format, listed[p]), listed)
    samples: dict[Hashable, Files] = {}
    for alike in kinds.values():
        for kind, files in alike.items() if isinstance(alike, dict) else ():
            samples.setdefault(kind, files if kind == files else files[:1])
    layouts = attempt_each(lambda kind: layout_of(samples[kind]), samples)

    def sort(partition: Partition) -> Sorted:
        found: Sorted = {}
        for kind, files in unwrap(kinds[partition]).items():
            if layout := unwrap(layouts[kind]):
                found[layout] = found.get(layout, ()) + files
        return found

    return attempt_each(sort, listed)


def _inferred(
    workspace: Workspace, file_format: str, options: Mapping[str, str], files: Files
) -> DataFrame:
    reader = workspace.spark.read.format(file_format)
    return reader.options(**{"mergeSchema": "true", **options}).load(exactly(files))


def _alike(workspace: Workspace, file_format: str, files: Sequence[str]) -> dict[Hashable, Files]:
    """A Parquet footer on this machine is read in microseconds; a Spark job takes far longer."""
    alike: dict[Hashable, list[str]] = {}
    for file in files:
        path = local_path(workspace, file)
        if file_format == "text":
            alike.setdefault("text", []).append(file)
        elif file_format == "avro":  # Spark cannot merge Avro schemas.
            alike[file] = [file]
        elif not path or file_format != "parquet":
            return {tuple(files): tuple(files)}
        elif path.stat().st_size:
            alike.setdefault(_footer(str(path)), []).append(file)
    return {kind: tuple(listed) for kind, listed in alike.items()}


def _footer(path: str) -> Hashable:
    from pyarrow import ArrowException, parquet

    try:
        footer = parquet.read_metadata(path)
    except (ArrowException, OSError):
        raise MeasureError(f"{path} is not a whole Parquet file; is `format` right?") from None
    columns = repr(footer.schema).partition("\n")[2]
    return columns, (footer.metadata or {}).get(b"org.apache.spark.sql.parquet.row.metadata")
