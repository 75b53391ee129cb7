"""Measures of a table as a whole. They have no score."""

from typing import Annotated, Literal

from pydantic import Field

from griffin_airflow.jobs.fields import Length, Many, Text
from griffin_airflow.jobs.measures.base import SourceMeasure


class Profiling(SourceMeasure):
    griffin_type = "Profiling"
    type: Literal["profiling"] = "profiling"
    columns: Many[Text] = ()
    distinct: Literal["exact", "approximate", "off"] = "exact"
    round_scale: Annotated[int, Field(ge=0, le=30)] | None = None
    sample: Annotated[float, Field(gt=0, le=1)] = 1
    text_extremes: bool = False
    top_values: Annotated[int, Field(ge=0, le=100)] = 0


class Volume(SourceMeasure):
    griffin_type = "Volume"
    type: Literal["volume"] = "volume"


class Freshness(SourceMeasure):
    griffin_type = "Freshness"
    type: Literal["freshness"] = "freshness"
    column: Text
    max_age: Length
    format: Text | None = None


class SchemaChange(SourceMeasure):
    """Against the declared `columns`, or without them against the previous window's."""

    griffin_type = "SchemaChange"
    type: Literal["schema_change"] = "schema_change"
    columns: dict[Text, Text] | None = None
    allow_added: bool = False
