"""A Great Expectations suite as a measure."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.measures.base import SourceMeasure


class Expectation(BaseModel):
    """One entry of a suite file, from before or after Great Expectations 1.0."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    type: Text = Field(validation_alias=AliasChoices("type", "expectation_type"))
    kwargs: dict[str, Any] = Field(default_factory=dict)


class Suite(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    expectations: Annotated[tuple[Expectation, ...], Field(min_length=1)]


class Expectations(SourceMeasure):
    """A job file gives the suite's path. Loading puts the suite itself here, so that it travels."""

    griffin_type = "Expectations"
    type: Literal["expectations"] = "expectations"
    suite: Suite | Text
