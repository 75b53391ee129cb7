"""A job and its measures as the screens show them, with the state that each is in now."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property

from griffin_airflow.dashboard.cards import Card
from griffin_airflow.dashboard.host import Dag
from griffin_airflow.jobs.schedule import Schedule
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result, Status

STATES = {
    "error": ("⚠", "Error"),
    "unhealthy": ("✕", "Unhealthy"),
    "missing": ("?", "Missing"),
    "empty": ("∅", "Empty"),
    "overdue": ("◷", "Overdue"),
    "never": ("–", "Not measured"),
    "warning": ("!", "Warning"),
    "measuring": ("↻", "Measuring"),
    "healthy": ("✓", "Healthy"),
}
"""From worst to best, each with its sign and its name."""
RANK = {state: n for n, state in enumerate(STATES)}


@dataclass
class JobView:
    name: str
    card: Card | None = None
    dag_id: str | None = None
    dag: Dag | None = None
    store: str | None = None
    latest: dict[str, Result] = field(default_factory=dict)
    has_failed: bool = False
    """Its file is broken, or its store cannot be read."""

    @cached_property
    def organization(self) -> str:
        known: list[Card | Result] = [self.card] if self.card else [*self.latest.values()]
        return next((each.organization for each in known if each.organization), "Other")

    @property
    def zone(self) -> tzinfo:
        return self.card.schedule.zone if self.card and self.card.schedule else UTC

    @cached_property
    def due(self) -> Window | None:
        """The newest window that should have a result by now."""
        return _newest_due(self.card.schedule) if self.card else None

    @cached_property
    def due_round(self) -> Window | None:
        """For a streaming job, the period of the newest run that should have begun."""
        return _newest_due(self.card.rounds) if self.card else None

    @cached_property
    def measures(self) -> list["MeasureView"]:
        """Worst first. A job that has never run has one, with no name."""
        names = list(self.card.measures if self.card else self.latest) or [""]
        views = [MeasureView(self, name, self.latest.get(name)) for name in names]
        return sorted(views, key=lambda view: view.order)

    @property
    def state(self) -> str:
        return self.measures[0].state

    @property
    def is_healthy(self) -> bool:
        allowed = ("empty",) if self.card and self.card.allow_empty else ()
        return all(m.state in ("healthy", "warning", *allowed) for m in self.measures)


@dataclass
class MeasureView:
    job: JobView
    name: str
    result: Result | None

    @cached_property
    def state(self) -> str:
        if self.job.has_failed:
            return "error"
        if not (result := self.result):
            return "never"
        allow_empty = bool(self.job.card and self.job.card.allow_empty)
        if not result.status.opens_gate(allow_empty=allow_empty):
            return result.status.value
        if self.is_overdue:
            return "overdue"
        return "measuring" if result.measuring else result.status.value

    @property
    def is_overdue(self) -> bool:
        if not self.result:
            return False
        window = self.result.window
        if self.job.card:
            due = self.job.due_round or self.job.due
            return bool(due and window.start < due.start)
        # With no schedule on record, the next window is taken to be as long as the last.
        return (
            window.start < window.end
            and datetime.now(UTC) - window.end >= window.end - window.start
        )

    @property
    def type(self) -> str:
        known = self.job.card.measures[self.name] if self.job.card else self.result
        return known.type if known else ""

    @property
    def order(self) -> tuple[int, float, str, str]:
        is_bad = self.result and self.result.status is not Status.HEALTHY
        score = self.result.figures.score if self.result and is_bad else None
        return RANK[self.state], 100 if score is None else score, self.job.name, self.name


def _newest_due(schedule: Schedule | None) -> Window | None:
    if not (schedule and schedule.grid):
        return None
    return schedule.grid.window_before(datetime.now(UTC) - schedule.start_after)
