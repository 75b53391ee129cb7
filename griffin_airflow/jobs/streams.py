"""Kafka topics as sources, and how a job that reads them cuts time and keeps its place."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from griffin_airflow.jobs.fields import Delay, Length, Many, Model, Setting, Text
from griffin_airflow.jobs.secrets import is_secret
from griffin_airflow.jobs.windows import IntervalGrid, Window

MAX_WINDOWS_IN_RANGE = 2000
ORIGIN = datetime(1970, 1, 5, tzinfo=UTC)  # Where every grid of intervals starts.


def is_sparks_own(setting: str) -> bool:
    """Spark keeps the offsets and decodes the messages itself."""
    return bool(re.match(r"group\.id|auto\.offset|enable\.auto|interceptor|.*deserial", setting))


class Kafka(Model):
    topics: Annotated[Many[Annotated[str, Field(pattern=r"^[\w.-]+$")]], Field(min_length=1)]
    conn_id: Text | None = None
    servers: Text | None = None
    """For brokers that need no credentials."""
    start: Literal["earliest", "latest"] = "earliest"
    value: Literal["json", "text"] = "json"
    config: dict[Text, Setting] = Field(default_factory=dict)
    login: dict[str, SecretStr] = Field(default_factory=dict, exclude=True)
    """What a Griffin file holds in place of a connection. No dump of the job has it."""

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if not self.conn_id and not self.servers:
            raise ValueError("give a `conn_id`, or the `servers`")
        for setting in self.config:
            if is_secret(setting):
                raise ValueError(f"config: {setting} belongs in the connection that conn_id names")
            if is_sparks_own(setting):
                raise ValueError(f"config: Spark sets {setting} itself")
        return self


class Stream(Model):
    """A window is known by its number: how many of them have passed since `ORIGIN`."""

    checkpoint: Text | None = None
    window: Length = timedelta(minutes=1)
    every: Length = timedelta(minutes=1)
    delay: Delay = timedelta(seconds=30)
    """How long a message may take from its timestamp to the broker."""
    clear: bool = False
    """Whether the first start removes what it finds of an unusable checkpoint."""

    @field_validator("window", "every", "delay")
    @classmethod
    def _whole_seconds(cls, duration: timedelta) -> timedelta:
        if duration.microseconds:
            raise ValueError("must be whole seconds")
        return duration

    @property
    def grid(self) -> IntervalGrid:
        return IntervalGrid(self.window, UTC)

    def number_at(self, moment: datetime) -> int:
        return (moment - ORIGIN) // self.window

    def numbered(self, number: int) -> Window:
        return Window(ORIGIN + number * self.window, ORIGIN + (number + 1) * self.window)

    def windows_in(self, duration: timedelta) -> int:
        """Rounded up."""
        return -(-duration // self.window)
