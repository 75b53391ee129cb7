"""A topic's columns: every field that its messages have had so far."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures import Accuracy, Completeness, ReferentialIntegrity


def declared_schema(job: Job, source: str) -> t.StructType:
    """It has no fields unless the source gives its `columns`."""
    columns = (job.sources[source].columns or {}).items()
    return t.StructType(
        [t.StructField(name, t.DataType.fromDDL(sql.type_name(kind))) for name, kind in columns]
    )


def widened(known: t.StructType, new: t.StructType) -> t.StructType:
    """A field whose values are of different kinds becomes text."""
    types = {field.name: field.dataType for field in known}
    for field in new:
        types[field.name] = _wider(types.get(field.name, field.dataType), field.dataType)
    return t.StructType([t.StructField(name, kind) for name, kind in types.items()])


def _wider(known: t.DataType, new: t.DataType) -> t.DataType:
    if known == new:
        return known
    if isinstance(known, t.StructType) and isinstance(new, t.StructType):
        return widened(known, new)
    if isinstance(known, t.ArrayType) and isinstance(new, t.ArrayType):
        return t.ArrayType(_wider(known.elementType, new.elementType))
    kinds = {type(known), type(new)}
    if kinds <= {t.LongType, t.DecimalType}:
        return t.DecimalType(38, 0)
    is_number = kinds <= {t.LongType, t.DecimalType, t.DoubleType}
    return t.DoubleType() if is_number else t.StringType()


def with_awaited(job: Job, seen: Mapping[str, t.StructType]) -> dict[str, t.StructType]:
    """A field that has yet to appear is null, where that cannot hide a misspelt name."""
    everything = reduce(widened, seen.values(), t.StructType())
    schemas = {name: _one_spelling(job, seen.get(name) or everything) for name in job.topics}
    for source, column in _awaited(job, seen):
        if source in schemas and "." not in column and not _has(schemas[source], column):
            schemas[source] = t.StructType(
                [*schemas[source], t.StructField(column, t.StringType())]
            )
    return schemas


def _one_spelling(job: Job, schema: t.StructType) -> t.StructType:
    """Spark cannot tell `id` from `ID`. The job's own spelling wins, and otherwise the oldest."""
    words = set(re.findall(r"\w+", job.model_dump_json(include={"measures", "sources"})))
    chosen: dict[str, t.StructField] = {}
    for field in schema:
        if field.name.lower() not in chosen or field.name in words:
            chosen[field.name.lower()] = field
    return t.StructType(list(chosen.values()))


def _awaited(job: Job, seen: Mapping[str, t.StructType]) -> Iterator[tuple[str, str]]:
    for measure in job.spark_measures:
        if isinstance(measure, Completeness):
            yield from ((measure.source, column) for column in measure.columns)
        elif isinstance(measure, Accuracy | ReferentialIntegrity):
            for pair in (*measure.key, *getattr(measure, "match", ())):
                sides = (measure.source, pair.source), (measure.target, pair.target)
                if any(_has(seen.get(source, t.StructType()), column) for source, column in sides):
                    yield from sides


def _has(schema: t.StructType, column: str) -> bool:
    return column.lower() in map(str.lower, schema.names)
