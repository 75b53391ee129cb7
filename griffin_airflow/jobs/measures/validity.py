"""Validity: values that keep to their type, format and range."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, StrictBool, model_validator

from griffin_airflow.jobs.fields import Model, Text, uniquely_named
from griffin_airflow.jobs.measures.base import RowMeasure

Value = StrictBool | int | float | str
_VALUE_TESTS = (
    "type", "format", "min", "max", "length", "min_length", "max_length", "pattern", "allowed",
)  # fmt: skip


class Rule(Model):
    name: Text | None = None
    column: Text | None = None
    type: Text | None = None
    format: Text | None = None
    min: int | float | str | None = None
    max: int | float | str | None = None
    length: NonNegativeInt | None = None
    min_length: NonNegativeInt | None = None
    max_length: NonNegativeInt | None = None
    pattern: Text | None = None
    allowed: Annotated[tuple[Value, ...], Field(min_length=1)] | None = None
    not_null: bool = False
    allow_null: bool = False
    condition: Text | None = None

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        tests_value = self.not_null or any(getattr(self, key) is not None for key in _VALUE_TESTS)
        if not tests_value and not self.condition:
            raise ValueError(f"give `condition`, `not_null` or one of {', '.join(_VALUE_TESTS)}")
        if not self.column and (tests_value or self.allow_null):
            raise ValueError("give the `column` to check")
        if self.not_null and self.allow_null:
            raise ValueError("`not_null` and `allow_null` contradict each other")
        for low, high in ((self.min, self.max), (self.min_length, self.max_length)):
            if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
                raise ValueError(f"the lower limit, {low}, is above the upper limit, {high}")
        return self


class Validity(RowMeasure):
    griffin_type = "Validity"
    type: Literal["validity"] = "validity"
    rules: Annotated[tuple[Rule, ...], Field(min_length=1)]

    @property
    def named_rules(self) -> dict[str, Rule]:
        return uniquely_named((r.name or r.column or str(r.condition), r) for r in self.rules)
