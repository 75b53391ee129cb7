"""What all measures have in common."""

from typing import Annotated, ClassVar

from pydantic import Field

from griffin_airflow.jobs.anomalies import AnomalyChecks
from griffin_airflow.jobs.fields import Many, Model, Name, Text
from griffin_airflow.jobs.health import Health
from griffin_airflow.jobs.outputs import Records
from griffin_airflow.jobs.sinks import Out


class BaseMeasure(Model):
    griffin_type: ClassVar[str]
    """The `measure_type` of its document."""

    name: Name
    description: str | None = None
    health: Health = Field(default_factory=Health)
    anomalies: AnomalyChecks = ()
    out: Out = Field(default_factory=Out)


class SourceMeasure(BaseMeasure):
    """A measure that Spark computes."""

    source: Text
    group_by: Many[Text] = ()
    max_groups: Annotated[int, Field(ge=1, le=10_000)] = 1000

    @property
    def sources(self) -> tuple[str, ...]:
        """The sources that it names outside SQL."""
        return (self.source,)

    @property
    def own_query(self) -> str | None:
        """A query whose rows it measures in place of the source's."""
        return None


class RowMeasure(SourceMeasure):
    """A measure that finds each row good or bad, and so has a score."""

    records: Records | None = None
