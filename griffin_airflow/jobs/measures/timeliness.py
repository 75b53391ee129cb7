"""How long rows took between two of their times."""

from typing import Annotated, Literal

from pydantic import Field

from griffin_airflow.jobs.fields import Duration, Length, Many, Text
from griffin_airflow.jobs.measures.base import RowMeasure


def percentile_suffix(fraction: float) -> str:
    """0.29 is `29` and 0.999 is `99_9`."""
    return f"{fraction * 100:.10g}".replace(".", "_")


class Timeliness(RowMeasure):
    """`begin` and `end` hold times or epoch milliseconds. Only `max_latency` makes a row bad."""

    griffin_type = "Timeliness"
    type: Literal["timeliness"] = "timeliness"
    begin: Text
    end: Text
    max_latency: Duration | None = None
    allow_null: bool = False
    step: Length | None = None
    percentiles: Many[Annotated[float, Field(ge=0, le=1)]] = ()
