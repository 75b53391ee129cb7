"""A measure that is computed elsewhere and published."""

from typing import Literal

from griffin_airflow.jobs.measures.base import BaseMeasure


class External(BaseMeasure):
    griffin_type = "External"
    type: Literal["external"] = "external"
