"""A job: sources, the measures on them, and the windows that they are measured in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.fields import Model, Name, Text, nearest
from griffin_airflow.jobs.measures import AnyMeasure, Measure
from griffin_airflow.jobs.measures.base import SourceMeasure
from griffin_airflow.jobs.outputs import Quarantine
from griffin_airflow.jobs.schedule import Schedule, Wait
from griffin_airflow.jobs.sinks import Sink
from griffin_airflow.jobs.sources import Source
from griffin_airflow.jobs.spark import SparkOptions
from griffin_airflow.jobs.steps import Union
from griffin_airflow.jobs.streams import MAX_WINDOWS_IN_RANGE, Kafka, Stream
from griffin_airflow.jobs.windows import Grid, IntervalGrid, Window

MAX_WINDOWS = 100_000
WINDOWS_PER_BATCH = 200


def batches(windows: Sequence[Window]) -> list[Sequence[Window]]:
    """The windows that are measured in one plan, and stored before the next are begun."""
    starts = range(0, len(windows), WINDOWS_PER_BATCH)
    return [windows[start : start + WINDOWS_PER_BATCH] for start in starts]


class Job(Model):
    name: Name
    description: str | None = None
    organization: Text | None = None
    schedule: Schedule | None = None
    timestamp: AwareDatetime | None = None
    wait: Wait | None = None
    stream: Stream | None = None
    sources: dict[Text, Source] = Field(default_factory=dict)
    measures: Annotated[tuple[Measure, ...], Field(min_length=1)]
    allow_empty: bool = False
    quarantine: Quarantine | None = None
    store: Text | None = None
    sinks: tuple[Sink, ...] = ()
    documents: Literal["per_measure", "per_window"] = "per_measure"
    """What `--json` and the sinks give: Griffin's document for `measures`, or that for rules."""
    spark: SparkOptions = Field(default_factory=SparkOptions)
    file: str | None = None
    """Set by the loader, for messages."""

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for kind, names in (("measure", self.measure_names), ("source", list(self.sources))):
            [(name, uses)] = Counter(map(str.lower, names)).most_common(1) or [("", 0)]
            if uses > 1:
                raise ValueError(f"{kind}s: the name {name!r} is used twice")
        for measure in self.spark_measures:
            for name in measure.sources:
                if name not in self.sources:
                    hint = nearest(name, self.sources) if self.sources else "add it to `sources`"
                    raise ValueError(f"measure {measure.name!r}: unknown source {name!r}; {hint}")
        for name, source in self.sources.items():
            unions = (step.union for step in source.prepare if isinstance(step, Union))
            for other in (other for union in unions for other in union):
                if other not in self.sources:
                    hint = nearest(other, self.sources)
                    raise ValueError(f"source {name!r}: union with unknown {other!r}; {hint}")
        if (self.schedule or self.is_windowed) and not self.grid:
            raise ValueError("schedule: give an `interval` or `cron`; no partition sets the window")
        return self

    @model_validator(mode="after")
    def _stream_fits(self) -> Self:
        if bool(self.stream) != bool(self.topics):
            raise ValueError("a `kafka` source and a `stream` go together; `stream: {}` will do")
        for name, source in self.sources.items():
            if not self.stream and source.time_range:
                raise ValueError(f"source {name!r}: `time_range` is for streaming jobs")
            if self.stream and source.is_windowed:
                raise ValueError(
                    f"source {name!r}: a stream's windows come from Kafka's timestamps"
                )
            if self.stream and self.stream.windows_in(source.time_range) > MAX_WINDOWS_IN_RANGE:
                raise ValueError(
                    f"source {name!r}: `time_range` spans over {MAX_WINDOWS_IN_RANGE:,} windows; "
                    "take a longer `stream.window`"
                )
        return self

    @property
    def topics(self) -> dict[str, Kafka]:
        """By source, in the order of their names."""
        return {name: kafka for name in sorted(self.sources) if (kafka := self.sources[name].kafka)}

    @property
    def where(self) -> str:
        """How messages name this job."""
        return self.file or f"job {self.name!r}"

    @property
    def measure_names(self) -> list[str]:
        return [measure.name for measure in self.measures]

    @property
    def spark_measures(self) -> list[SourceMeasure]:
        return [measure for measure in self.measures if isinstance(measure, SourceMeasure)]

    def measure(self, name: str) -> AnyMeasure:
        for measure in self.measures:
            if measure.name == name:
                return measure
        raise InputError(f"{self.where}: no measure {name!r}; {nearest(name, self.measure_names)}")

    @property
    def zone(self) -> tzinfo:
        return self.schedule.zone if self.schedule else UTC

    @property
    def start_after(self) -> timedelta:
        asked = self.schedule.start_after if self.schedule else timedelta()
        if not (stream := self.stream):
            return asked
        # Long enough for the results of a run's period to be final.
        ranges = (self.sources[measure.source].time_range for measure in self.spark_measures)
        windows = stream.windows_in(max(ranges, default=timedelta()))
        return max(asked, windows * stream.window + stream.delay)

    @property
    def is_windowed(self) -> bool:
        return bool(self.stream) or any(source.is_windowed for source in self.sources.values())

    @property
    def grid(self) -> Grid | None:
        """Results' windows: the schedule's, unless what is measured has only longer partitions."""
        if self.stream:
            return self.stream.grid
        scheduled = self.schedule.grid if self.schedule else None
        measured = [self.sources[measure.source] for measure in self.spark_measures]
        windowed = [source for source in measured if source.is_windowed] or self.sources.values()
        if scheduled and any(source.time_column for source in windowed):
            return scheduled
        partitioned = {grid for source in windowed if (grid := source.grid(self.zone))}
        finest = min(partitioned, key=Grid.shortest_step, default=None)
        if scheduled and finest and scheduled.shortest_step() < finest.shortest_step():
            return finest
        return scheduled or finest

    @property
    def run_grid(self) -> Grid | None:
        """The periods that each end in a run."""
        unscheduled = self.grid
        if stream := self.stream:
            unscheduled = IntervalGrid(stream.windows_in(stream.every) * stream.window, UTC)
        return (self.schedule.grid if self.schedule else None) or unscheduled

    def users_sql(self) -> Iterator[tuple[str, str]]:
        """Each piece of Spark SQL in the job, with its place."""
        for name, source in self.sources.items():
            for text in (source.where, None if source.jdbc else source.query, *source.prepare):
                if isinstance(text, str):
                    yield f"source {name!r}", text
        for measure in self.spark_measures:
            for part in (measure, measure.out, *getattr(measure, "rules", ())):
                for key in ("query", "condition", "bad"):
                    if isinstance(text := getattr(part, key, None), str):
                        yield f"measure {measure.name!r}", text

    def windows(self, period: Window) -> list[Window]:
        """The windows that cover a period. With no grid, the period is the window."""
        if not (grid := self.grid):
            return [period]
        windows = list(islice(grid.overlapping(period), MAX_WINDOWS + 1))
        if len(windows) > MAX_WINDOWS:
            raise InputError(
                f"{self.where}: {period.describe(self.zone)} holds more than {MAX_WINDOWS:,} "
                "windows; take a shorter range"
            )
        return windows

    def newest_window(self, now: datetime) -> Window:
        """The newest window that has closed and had its `start_after`."""
        grid = self.grid
        return grid.window_before(now - self.start_after) if grid else Window(now, now)

    def is_open(self, window: Window, now: datetime) -> bool:
        """Whether data may still arrive, which makes a result provisional."""
        return self.is_windowed and now < window.end + self.start_after
