"""The profiler's attribute quality as a measure."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.measures.base import SourceMeasure


class AttributeQuality(SourceMeasure):
    """A job file gives the schema's path. Loading puts the schema itself here, to travel."""

    griffin_type = "AttributeQuality"
    type: Literal["attribute_quality"] = "attribute_quality"
    data_schema: Annotated[dict[str, JsonValue], Field(min_length=1)] | Text
    sample_rows: Annotated[int, Field(ge=1, le=100_000)] = 1000
    report: Text | None = None
    show_rows: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.group_by:
            raise ValueError("`group_by` cannot apply to a sample")
        if self.show_rows and not self.report:
            raise ValueError("`show_rows` needs a `report` to show them in")
        return self
