"""A query whose rows are the metrics."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.measures.base import SourceMeasure

ROW_COUNT = "row_count"
ROWS = "rows"


class Query(SourceMeasure):
    """One row gives a metric for each column. Any other number gives `row_count` and `rows`."""

    griffin_type = "Query"
    type: Literal["query"] = "query"
    query: Text
    max_rows: Annotated[int, Field(ge=1, le=100_000)] = 1000
    total: Text | None = None
    bad: Text | None = None
    """With `total`, the columns of its one row that give it a score."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.total) != bool(self.bad):
            raise ValueError("`total` and `bad` go together")
        if self.group_by:
            raise ValueError("a `query` takes no `group_by`; write GROUP BY in its SQL")
        return self
