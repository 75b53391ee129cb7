"""What a job asks of a measure's numbers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from griffin_airflow.jobs.fields import Model, Text

Percent = Annotated[float, Field(ge=0, le=100)]
Severity = Literal["warn", "fail"]


class Bound(Model):
    min: int | float | None = None
    max: int | float | None = None
    severity: Severity = "fail"

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


class Health(Model):
    """Thresholds are per cent of good rows. With neither of them, one bad row is unhealthy."""

    fail_below: Percent | None = None
    warn_below: Percent | None = None
    bounds: dict[Text, Bound] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _warns_first(self) -> Self:
        if self.warn_below is not None and self.warn_below < (self.fail_below or 0):
            raise ValueError("`warn_below` is under `fail_below`, so it could never apply")
        return self
