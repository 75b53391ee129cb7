"""Measures that look for a source's rows in a target."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, model_validator

from griffin_airflow.jobs.fields import Delay, Many, Model, Text
from griffin_airflow.jobs.measures.base import RowMeasure


def _same_name(value: Any) -> Any:
    return {"source": value, "target": value} if isinstance(value, str) else value


class Pair(Model):
    """A source column and its target column. One name alone stands for both."""

    source: Text
    target: Text


class Match(Pair):
    """`op` reads target against source: `>=` asks that target >= source."""

    op: Literal["==", "!==", ">", ">=", "<", "<="] = "=="
    tolerance: NonNegativeFloat | None = None
    time_tolerance: Delay | None = None

    @model_validator(mode="after")
    def _tolerance_fits(self) -> Self:
        if self.tolerance is not None and self.time_tolerance is not None:
            raise ValueError("give `tolerance` or `time_tolerance`, not both")
        if self.op != "==" and (self.tolerance or self.time_tolerance):
            raise ValueError("a tolerance goes only with ==")
        return self


Pairs = Many[Annotated[Pair, BeforeValidator(_same_name, json_schema_input_type=Pair | str)]]
Matches = Many[Annotated[Match, BeforeValidator(_same_name, json_schema_input_type=Match | str)]]


class Comparison(RowMeasure):
    target: Text

    @property
    def sources(self) -> tuple[str, ...]:
        return self.source, self.target


class Accuracy(Comparison):
    griffin_type = "Accuracy"
    type: Literal["accuracy"] = "accuracy"
    key: Pairs = ()
    match: Matches = ()
    condition: Text | None = None
    """SQL in place of `match`, in which the two rows are `source` and `target`."""
    nulls_match: bool = True
    empty_is_null: bool = False

    @model_validator(mode="after")
    def _compares_something(self) -> Self:
        if self.condition and (self.key or self.match or self.empty_is_null):
            raise ValueError("`condition` stands alone, with no `key`, `match` or `empty_is_null`")
        if not self.key and not self.match and not self.condition:
            raise ValueError("give the columns to `match`, or a `key` to compare all others by")
        return self


class ReferentialIntegrity(Comparison):
    griffin_type = "ReferentialIntegrity"
    type: Literal["referential_integrity"] = "referential_integrity"
    key: Annotated[Pairs, Field(min_length=1)]
    allow_null: bool = False
