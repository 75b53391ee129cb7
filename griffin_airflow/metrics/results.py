"""What the engine measured, and the verdict on it."""

from datetime import datetime
from enum import StrEnum
from fractions import Fraction
from math import floor

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from griffin_airflow.jobs.windows import Window


class Status(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    WARNING = "warning"
    EMPTY = "empty"
    MISSING = "missing"
    UNHEALTHY = "unhealthy"
    ERROR = "error"

    @property
    def severity(self) -> int:
        return list(Status).index(self)

    def opens_gate(self, *, allow_empty: bool = False) -> bool:
        return self in (Status.HEALTHY, Status.WARNING) or (allow_empty and self is Status.EMPTY)


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Figures(Value):
    """The numbers for a window, or for one group in it."""

    metrics: dict[str, JsonValue] = Field(default_factory=dict)
    """Flat and strict JSON. A column's statistic is named `column.statistic`."""
    total: int | None = None
    bad: int | None = None
    """Only a measure that judges rows has `total` and `bad`, and so a score."""
    causes: dict[str, int] = Field(default_factory=dict)
    """Bad rows for each rule or column."""
    findings: tuple[str, ...] = ()
    """Faults that need no threshold, such as stale data. Any one of them is unhealthy."""
    group: dict[str, JsonValue] = Field(default_factory=dict)
    """The values of the `group_by` columns. Empty for the whole window."""

    @property
    def exact_score(self) -> Fraction | None:
        if not self.total or self.bad is None:
            return None
        return Fraction(100 * (self.total - self.bad), self.total)

    @property
    def score(self) -> float | None:
        """Per cent of good rows."""
        return None if (exact := self.exact_score) is None else float(exact)

    @property
    def score_text(self) -> str:
        """Rounded down, so that it shows 100% only when no row is bad."""
        exact = self.exact_score
        return "" if exact is None else f"{floor(exact * 10_000) / 10_000:.7g}%"

    @property
    def label(self) -> str:
        """How messages name a group."""
        return ", ".join(f"{column}={value}" for column, value in self.group.items())

    @property
    def names(self) -> list[str]:
        """Everything that `number` can be asked for."""
        return ["score", *self.metrics, *(f"causes.{cause}" for cause in self.causes)]

    def number(self, metric: str) -> int | float | None:
        """The score, a metric, or `causes.RULE`; None unless it is a number."""
        value = self.metrics.get(metric)
        if metric not in self.metrics:
            cause = metric.removeprefix("causes.")
            value = self.score if metric == "score" else self.causes.get(cause)
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None


class Measurement(Value):
    """What one measure found in one window, before any threshold is applied."""

    measure: str
    window: Window
    measured_at: datetime
    figures: Figures = Field(default_factory=Figures)
    groups: tuple[Figures, ...] = ()
    problem: Status | None = None
    """`empty`, `missing` or `error`, which `message` explains."""
    message: str | None = None
    provisional: bool = False
    only_improves: bool = False
    """Provisional only in that late matches may raise its score."""
    columns: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For each source that it read, the type of each column."""
    records: tuple[str, ...] = ()
    """Where its rows were written."""
    application_id: str | None = None


class Expected(Value):
    """What an anomaly check expected of a metric. With no range, it is still learning."""

    metric: str
    low: float | None = None
    high: float | None = None
    anomalous: bool = False
    reason: str = ""


class Verdict(Value):
    status: Status
    reasons: tuple[str, ...] = ()
    expected: tuple[Expected, ...] = ()


class Run(Value):
    """The Airflow task that stored a result."""

    dag_id: str
    run_id: str
    task_id: str


class Result(Measurement):
    """A measurement with its verdict. Its key is job, measure and window."""

    job: str
    type: str
    source: str | None = None
    organization: str | None = None
    verdict: Verdict
    """For the whole result: never better than its worst group's."""
    group_verdicts: tuple[Verdict, ...] = ()
    """In the order of `groups`."""
    fail_below: float | None = None
    warn_below: float | None = None
    run: Run | None = None
    measuring: bool = False
    """A rerun has begun. The old values are kept, but no gate opens on them."""
    revision: int = 0
    """Drawn at random whenever history is judged, so that rival writers notice each other."""

    @property
    def status(self) -> Status:
        return self.verdict.status
