"""Every kind of measure that a job can hold."""

import re
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from griffin_airflow.jobs.fields import nearest
from griffin_airflow.jobs.measures.attribute_quality import AttributeQuality
from griffin_airflow.jobs.measures.comparison import Accuracy, ReferentialIntegrity
from griffin_airflow.jobs.measures.expectations import Expectations
from griffin_airflow.jobs.measures.external import External
from griffin_airflow.jobs.measures.query import Query
from griffin_airflow.jobs.measures.rows import (
    Completeness,
    Duplication,
    SchemaConformance,
    SparkSql,
)
from griffin_airflow.jobs.measures.tables import Freshness, Profiling, SchemaChange, Volume
from griffin_airflow.jobs.measures.timeliness import Timeliness
from griffin_airflow.jobs.measures.validity import Validity

__all__ = [
    "Accuracy",
    "AnyMeasure",
    "AttributeQuality",
    "Completeness",
    "Duplication",
    "Expectations",
    "External",
    "Freshness",
    "Measure",
    "Profiling",
    "Query",
    "ReferentialIntegrity",
    "SchemaChange",
    "SchemaConformance",
    "SparkSql",
    "Timeliness",
    "Validity",
    "Volume",
]

AnyMeasure = (
    Accuracy
    | AttributeQuality
    | Completeness
    | Duplication
    | Expectations
    | External
    | Freshness
    | Profiling
    | Query
    | ReferentialIntegrity
    | SchemaChange
    | SchemaConformance
    | SparkSql
    | Timeliness
    | Validity
    | Volume
)
MEASURE_TYPES: dict[str, type[AnyMeasure]] = {
    model.model_fields["type"].default: model for model in get_args(AnyMeasure)
}


def _letters(text: str) -> str:
    return re.sub("[-_ ]", "", text).lower()


_TYPE_BY_LETTERS = {_letters(name): name for name in MEASURE_TYPES}


def _spell_type(data: Any) -> Any:
    """`sparkSQL`, `spark-sql` and `spark_sql` are one type."""
    if not isinstance(data, dict):
        return data
    if "type" not in data:
        raise ValueError(f"give a `type`: one of {', '.join(MEASURE_TYPES)}")
    written = str(data["type"])
    if _letters(written) not in _TYPE_BY_LETTERS:
        raise ValueError(f"unknown type {written!r}; {nearest(written, MEASURE_TYPES)}")
    return data | {"type": _TYPE_BY_LETTERS[_letters(written)]}


Measure = Annotated[AnyMeasure, Field(discriminator="type"), BeforeValidator(_spell_type)]
