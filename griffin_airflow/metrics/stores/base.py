"""The contract that every store keeps. A failure is a `StoreError`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Self

from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result
from griffin_airflow.metrics.stores.points import Point


class Store(ABC):
    @abstractmethod
    def write(self, results: Sequence[Result]) -> None:
        """Replace each result whole and atomically. The next reader sees it at once."""

    @abstractmethod
    def revise(self, changes: Sequence[tuple[Result, Result]]) -> None:
        """Replace each old result by the new, unless it was rewritten since. `measuring` stays."""

    @abstractmethod
    def mark_measuring(self, job: str, measures: Sequence[str], windows: Sequence[Window]) -> None:
        """Set `measuring` on those of these results that exist, keeping their values."""

    @abstractmethod
    def read(self, job: str, windows: Sequence[Window]) -> list[Result]:
        """Every result for exactly these windows."""

    @abstractmethod
    def history(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int | None = None,
        oldest: bool = False,
    ) -> list[Result]:
        """Results whose window starts in [start, end), oldest first.

        A limit keeps the newest, or with `oldest` the oldest.
        """

    @abstractmethod
    def checksum(
        self, job: str, measure: str, *, start: datetime | None = None, end: datetime | None = None
    ) -> int:
        """The sum of `revision` over that history: a cheap way to see whether it has changed."""

    @abstractmethod
    def latest(self) -> list[Result]:
        """The newest window's result of every measure, at a cost that history does not raise."""

    @abstractmethod
    def points(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int,
    ) -> list[Point]:
        """What `history` would give, as points."""

    @abstractmethod
    def delete(self, job: str, measure: str | None = None) -> None:
        """Remove every result of a job, or of one of its measures."""

    @abstractmethod
    def stop_retrying(self) -> None:
        """Fail at once from now on, for a caller with a person waiting."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
