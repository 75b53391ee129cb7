"""Where a job's rows come from, and which of them belong to a window."""

from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, model_validator

from griffin_airflow.jobs.fields import Delay, Duration, Length, Many, Model, Setting, Text, Zone
from griffin_airflow.jobs.partitions import columns_of, patterns_in, unit_grid
from griffin_airflow.jobs.steps import Step
from griffin_airflow.jobs.streams import Kafka
from griffin_airflow.jobs.windows import Grid, Window, first_moment, wall_clock

_FORMAT_BY_SUFFIX = {
    ".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
    ".orc": "orc", ".avro": "avro", ".txt": "text", ".log": "text", ".parquet": "parquet",
}  # fmt: skip


class Jdbc(Model):
    """A database. Its address and credentials live in an Airflow connection."""

    conn_id: Text
    driver: Text | None = None
    login: dict[str, SecretStr] = Field(default_factory=dict, exclude=True)
    """What a Griffin file holds in place of a connection. No dump of the job has it."""


class Source(Model):
    path: Many[Text] = ()
    table: Text | None = None
    jdbc: Jdbc | None = None
    kafka: Kafka | None = None
    query: Text | None = None
    format: Text | None = None
    options: dict[str, Setting] = Field(default_factory=dict)
    columns: dict[Text, Text] | None = None
    infer_types: bool = True
    skip_rows: Annotated[int, Field(ge=0, le=100)] = 0
    malformed: Literal["error", "keep"] = "error"
    skip_absent_paths: bool = False

    partition: Text | dict[Text, Text] | None = None
    time_column: Text | None = None
    time_format: Text | None = None
    timezone: Zone | None = None
    offset: Duration = timedelta()
    length: Length | None = None
    done_file: Many[Text] = ()
    time_range: Delay = timedelta()
    """In a streaming job, how long its rows wait for their match in another source."""

    where: Text | None = None
    prepare: Many[Step] = ()
    tmst_column: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.kafka and (self.jdbc or self.format or self.options or self.done_file):
            raise ValueError("a `kafka` source has no `jdbc`, `format`, `options` or `done_file`")
        places = self.path, self.table, self.query, self.kafka
        if sum(map(bool, places)) != 1 and not self.is_service:
            raise ValueError("give exactly one of `path`, `table` and `query`, or `kafka`")
        if self.jdbc and self.path:
            raise ValueError("a `jdbc` source takes a `table` or a `query`, not a `path`")
        if self.query and not self.jdbc and self.is_windowed:
            raise ValueError("a `query` over other sources takes its window from them")
        if self.patterns:
            unit_grid(self.patterns, UTC)
        if (self.offset or self.length) and not self.is_windowed:
            raise ValueError("`offset` and `length` need a `partition`, pattern or `time_column`")
        return self

    @property
    def is_service(self) -> bool:
        """A Spark format that is told where to read by its options alone."""
        return bool(self.format and self.options and not (self.path or self.table or self.query))

    @property
    def file_format(self) -> str:
        if self.kafka:
            return "kafka"
        if self.format:
            return self.format.lower()
        suffixes = PurePosixPath(self.path[0].lower()).suffixes if self.path else []
        known = (_FORMAT_BY_SUFFIX[end] for end in reversed(suffixes) if end in _FORMAT_BY_SUFFIX)
        return next(known, "parquet")

    @property
    def partition_columns(self) -> dict[str, str]:
        return columns_of(self.partition) if self.partition else {}

    @property
    def patterns(self) -> list[str]:
        in_paths = [pattern for path in self.path for pattern in patterns_in(path)]
        return [*in_paths, *self.partition_columns.values()]

    @property
    def is_windowed(self) -> bool:
        return bool(self.patterns or self.time_column)

    def zone(self, job_zone: tzinfo) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else job_zone

    def grid(self, job_zone: tzinfo) -> Grid | None:
        return unit_grid(self.patterns, self.zone(job_zone)) if self.patterns else None

    def span(self, window: Window, job_zone: tzinfo) -> Window:
        """The time that this source reads for a window."""
        zone = self.zone(job_zone)
        start = _shift(window.start, self.offset, zone)
        if not self.length:
            return Window(start, _shift(window.end, self.offset, zone))
        by_clock = first_moment(wall_clock(start, zone) + self.length, zone)
        return Window(start, max(by_clock, _shift(start, self.length, zone)))

    def partition_times(self, window: Window, job_zone: tzinfo) -> list[datetime]:
        """The local start of each partition that a window reads."""
        span, zone = self.span(window, job_zone), self.zone(job_zone)
        if not (grid := self.grid(job_zone)):
            return [wall_clock(span.start, zone)]
        return [wall_clock(partition.start, zone) for partition in grid.overlapping(span)]


def _shift(moment: datetime, by: timedelta, zone: tzinfo) -> datetime:
    """Whole days move along the calendar, where a day may have 23 or 25 hours."""
    if by % timedelta(days=1) or not by:
        return moment + by
    return first_moment(wall_clock(moment, zone) + by, zone)
