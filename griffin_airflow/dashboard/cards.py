"""What tasks tell the web server about jobs and tables. It travels in Airflow's Variables."""

import re
from datetime import datetime
from hashlib import sha256
from typing import Literal, Self

from pydantic import Field

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures import External
from griffin_airflow.jobs.schedule import Schedule
from griffin_airflow.jobs.secrets import LOGIN, is_secret
from griffin_airflow.jobs.sources import Source
from griffin_airflow.jobs.spark import SparkOptions
from griffin_airflow.jobs.windows import CronGrid, Grid, IntervalGrid
from griffin_airflow.metrics.results import Value

CARDS, CATALOGS = "griffin.job.", "griffin.catalog."
_SUSPECT = re.compile(r"pass|pwd|token|key|credential|jaas|url|uri|auth|\.sas", re.IGNORECASE)


class Stored(Value):
    format: Literal[1] = 1


class Asset(Value):
    """A table or a set of files, and how to read it."""

    name: str
    location: str
    columns: dict[str, str] = Field(default_factory=dict)
    partition_columns: tuple[str, ...] = ()
    source: Source | None = None
    """None if reading it takes SQL or what may be a secret. The form does not offer it then."""
    spark: SparkOptions = Field(default_factory=SparkOptions)

    @property
    def id(self) -> str:
        return sha256(self.location.encode()).hexdigest()[:16]

    @classmethod
    def of(cls, job: Job, name: str) -> Self:
        source = job.sources[name]
        place = source.table or ", ".join(source.path) or f"source {name} of {job.name}"
        location = LOGIN.sub("", place)
        is_derived = source.query or source.where or source.prepare
        downloads = [*job.spark.repositories, *job.spark.jars, job.spark.staging]
        settings = [*source.options.items(), *job.spark.conf.items(), ("", downloads)]
        is_private = (
            location != place
            or (source.jdbc and source.jdbc.login)
            or any(_SUSPECT.search(key) or is_secret(key, str(value)) for key, value in settings)
        )
        if source.jdbc:
            location = f"{source.jdbc.conn_id}: {location}"
        if is_derived and not source.query:
            location += f" (as {job.name} prepares it)"
        if is_derived or is_private or job.stream:
            return cls(name=name, location=location)
        fields = source.model_dump(exclude_defaults=True, exclude={"offset", "length", "done_file"})
        if source.is_windowed and str(job.zone) != "UTC":
            fields["timezone"] = str(source.zone(job.zone))
        return cls(
            name=name,
            location=location,
            partition_columns=tuple(source.partition_columns),
            source=Source(**fields),
            spark=job.spark,
        )


class Catalog(Stored):
    dag_id: str
    assets: tuple[Asset, ...]


class Entry(Value):
    """One measure of a job."""

    type: str
    description: str | None = None
    sources: tuple[str, ...] = ()


class Card(Stored):
    """A job without its SQL, its sinks or anything that may be a secret."""

    name: str
    dag_id: str
    store: str | None = None
    organization: str | None = None
    description: str | None = None
    schedule: Schedule | None = None
    """That of the results' windows."""
    rounds: Schedule | None = None
    """That of a streaming job's runs, each of which covers many windows."""
    allow_empty: bool = False
    measures: dict[str, Entry]
    external: tuple[External, ...] = ()
    assets: dict[str, Asset] = Field(default_factory=dict)
    retired_at: datetime | None = None
    """When it was deleted in the form. Its old results are no longer shown."""

    @classmethod
    def of(cls, job: Job, dag_id: str, store: str | None) -> Self:
        return cls(
            name=job.name,
            dag_id=dag_id,
            store=store,
            organization=job.organization,
            description=job.description,
            schedule=_schedule(job, job.grid),
            rounds=_schedule(job, job.run_grid) if job.stream else None,
            allow_empty=job.allow_empty,
            measures={
                m.name: Entry(
                    type=m.type, description=m.description, sources=getattr(m, "sources", ())
                )
                for m in job.measures
            },
            external=tuple(m for m in job.measures if isinstance(m, External)),
            assets={name: Asset.of(job, name) for name in job.sources},
        )

    def with_columns(self, columns: dict[str, dict[str, str]]) -> Self:
        assets = {
            name: asset.model_copy(update={"columns": columns.get(name, asset.columns)})
            for name, asset in self.assets.items()
        }
        return self.model_copy(update={"assets": assets})

    @property
    def published_job(self) -> Job | None:
        """Enough of the job to judge and store its external measures."""
        if not self.external:
            return None
        shared = self.model_dump(include={"name", "organization", "allow_empty"})
        return Job(**shared, schedule=self.schedule, measures=self.external)


def _schedule(job: Job, grid: Grid | None) -> Schedule | None:
    if not grid:
        return None
    if job.schedule and job.schedule.grid == grid:
        return job.schedule.model_copy(update={"start_after": job.start_after})
    return Schedule(
        interval=grid.step if isinstance(grid, IntervalGrid) else None,
        cron=grid.cron if isinstance(grid, CronGrid) else None,
        start_after=job.start_after,
        timezone=str(grid.zone),
    )
