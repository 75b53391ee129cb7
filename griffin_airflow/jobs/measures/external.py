"""A measure that is computed elsewhere and published."""

from typing import Literal, Self

from pydantic import model_validator

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.measures.base import BaseMeasure


class External(BaseMeasure):
    """`total` with `bad` or `good` name the published counts that give it a score."""

    griffin_type = "External"
    type: Literal["external"] = "external"
    total: Text = "total"
    bad: Text | None = None
    good: Text | None = None

    @model_validator(mode="after")
    def _counts_one_way(self) -> Self:
        if self.bad and self.good:
            raise ValueError("give `bad` or `good`, but not both")
        return self

    @property
    def is_scored(self) -> bool:
        asks = (self.bad, self.good, self.health.fail_below, self.health.warn_below)
        return any(ask is not None for ask in asks)
