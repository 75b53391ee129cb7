"""A Great Expectations suite as a measure."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from griffin_airflow.jobs.fields import Text, uniquely_named
from griffin_airflow.jobs.measures.base import SourceMeasure


class Expectation(BaseModel):
    """One entry of a suite file, from before or after Great Expectations 1.0."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    type: Text = Field(validation_alias=AliasChoices("type", "expectation_type"))
    arguments: dict[str, Any] = Field(
        default_factory=dict, validation_alias=AliasChoices("kwargs", "arguments")
    )

    @property
    def name(self) -> str:
        keys = ("column", "column_A", "column_B", "column_list")
        columns = ", ".join(str(self.arguments[key]) for key in keys if key in self.arguments)
        return f"{self.type}({columns})" if columns else self.type


class Suite(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    expectations: Annotated[tuple[Expectation, ...], Field(min_length=1)]

    @property
    def by_name(self) -> dict[str, Expectation]:
        return uniquely_named((expectation.name, expectation) for expectation in self.expectations)


class Expectations(SourceMeasure):
    """A job file gives the suite's path. Loading puts the suite itself here, so that it travels."""

    griffin_type = "Expectations"
    type: Literal["expectations"] = "expectations"
    suite: Suite | Text
