"""What a streaming job remembers between rounds, beside Spark's own offsets."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Measurement


class Tally(BaseModel):
    """One source's messages in one window."""

    tombstones: int = 0
    malformed: int = 0
    mistimed: int = 0
    """Stamped for a window that had closed, or far in the future."""

    def plus(self, other: "Tally") -> "Tally":
        return Tally(**{kind: count + getattr(other, kind) for kind, count in self})


class Segment(BaseModel):
    """One source's messages from one of Spark's batches, and the windows that they span."""

    batch: int
    source: str
    first: int
    last: int
    has_malformed: bool


class OpenWindow(BaseModel):
    tallies: dict[str, Tally] = Field(default_factory=dict)
    measurements: list[Measurement] = Field(default_factory=list)
    """As they were last reported."""
    is_stale: bool = True


class State(BaseModel):
    version: Literal[1] = 1
    layout: dict[str, Any]
    topic_ids: dict[str, str] = Field(default_factory=dict)
    """Offsets mean nothing in another topic of the same name."""
    job_digest: str = ""
    batch: int = -1
    """The last of Spark's batches that is counted in here."""
    sealed: int | None = None
    """The windows before this one take no more messages."""
    schemas: dict[str, dict[str, Any]] = Field(default_factory=dict)
    segments: list[Segment] = Field(default_factory=list)
    windows: dict[int, OpenWindow] = Field(default_factory=dict)


def layout_of(job: Job) -> dict[str, Any]:
    """The parts of a job that its offsets and kept messages depend on."""
    assert job.stream
    topics = job.topics.items()
    return {
        "window": job.stream.window.total_seconds(),
        "topics": {name: [sorted(kafka.topics), kafka.value] for name, kafka in topics},
        "time_range": {
            name: source.time_range.total_seconds()
            for name, source in job.sources.items()
            if source.time_range
        },
    }
