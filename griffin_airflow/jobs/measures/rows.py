"""Measures that judge a row by itself, or against its own table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from griffin_airflow.jobs.fields import Many, Text
from griffin_airflow.jobs.measures.base import RowMeasure


class Completeness(RowMeasure):
    griffin_type = "Completeness"
    type: Literal["completeness"] = "completeness"
    columns: Many[Text] = ()
    condition: Text | None = None

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.columns and not self.condition:
            raise ValueError("give `columns` that must not be null, or a `condition`")
        return self


class SchemaConformance(RowMeasure):
    griffin_type = "SchemaConformance"
    type: Literal["schema_conformance"] = "schema_conformance"
    columns: Annotated[dict[Text, Annotated[Many[Text], Field(min_length=1)]], Field(min_length=1)]
    allow_null: bool = False


class Duplication(RowMeasure):
    griffin_type = "Duplication"
    type: Literal["duplication"] = "duplication"
    columns: Many[Text] = ()
    bad: Literal["duplicate", "unique", "non_unique", "distinct"] = "duplicate"
    skip_null_keys: bool = False


class SparkSql(RowMeasure):
    griffin_type = "SparkSQL"
    type: Literal["spark_sql"] = "spark_sql"
    query: Text
    bad: Text
    null_is_bad: bool = True

    @property
    def own_query(self) -> str:
        return self.query
