"""Decides which windows to measure again, what to report, and when a result is final."""

from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256

from griffin_airflow.engine.streaming.lake import Arrivals
from griffin_airflow.engine.streaming.ranges import reaches, topics_behind
from griffin_airflow.engine.streaming.state import OpenWindow, State, Tally
from griffin_airflow.jobs.job import MAX_WINDOWS, Job
from griffin_airflow.jobs.measures.base import SourceMeasure
from griffin_airflow.metrics.results import Figures, Measurement, Status

_QUIET_WINDOWS_AT_FIRST_START = 1000


class Ledger:
    def __init__(self, job: Job, state: State) -> None:
        assert job.stream
        self._job, self._stream, self._reaches, self.state = job, job.stream, reaches(job), state
        # Messages of a topic that is only ever a target are no reason to measure their window.
        behind = (topics_behind(job, measure.source) for measure in job.spark_measures)
        self._measured = {name for names in behind for name in names or job.topics}
        digest = sha256(job.model_dump_json(include={"measures", "sources"}).encode()).hexdigest()
        if digest != state.job_digest:
            state.job_digest = digest
            for window in state.windows.values():
                window.is_stale = True

    def note(self, arrivals: Arrivals) -> None:
        windows = self.state.windows
        for source, tallies in arrivals.items():
            for number, tally in tallies.items():
                window = windows.setdefault(number, OpenWindow())
                window.tallies[source] = window.tallies.get(source, Tally()).plus(tally)
                window.is_stale = True
        for number, window in windows.items():
            window.is_stale = window.is_stale or any(
                self._may_change(number, measurement, arrivals)
                for measurement in window.measurements
            )

    def seal(self, read_until: datetime) -> None:
        """Every topic has been read to the end that it had at this time."""
        state, sealed = self.state, self._stream.number_at(read_until - self._stream.delay)
        start = state.sealed
        if start is None:
            start = max(min(state.windows, default=sealed), sealed - _QUIET_WINDOWS_AT_FIRST_START)
        # A quiet window gets a result too, so that a gate can tell it from one not yet read.
        for number in range(max(start, sealed - MAX_WINDOWS), sealed):
            state.windows.setdefault(number, OpenWindow())
        state.sealed = max(sealed, state.sealed or 0)

    def needs_spark(self, number: int) -> bool:
        window = self.state.windows[number]
        has_failed = any(m.problem is Status.ERROR for m in window.measurements)
        return (window.is_stale or has_failed) and bool(self._measured & window.tallies.keys())

    def update(
        self, number: int, fresh: list[Measurement] | None
    ) -> tuple[bool, list[Measurement]]:
        """Whether the window's figures changed, and what there is to store."""
        window = self.state.windows[number]
        before, is_quiet = window.measurements, not self._measured & window.tallies.keys()
        if is_quiet and not self._is_sealed(number):
            return False, []
        found = list(self._empty(number)) if is_quiet else fresh or before
        now = [self._with_outlook(number, self._with_tallies(window, m)) for m in found]
        window.measurements, window.is_stale = now, False
        if not any(measurement.provisional for measurement in now):
            del self.state.windows[number]
        if list(map(_findings, now)) != list(map(_findings, before)):
            return not is_quiet, now
        has_failed = any(measurement.problem is Status.ERROR for measurement in now)
        return False, now if has_failed or _outlooks(now) != _outlooks(before) else []

    def drop_unreachable_segments(self) -> None:
        state = self.state
        oldest = min([*state.windows, state.sealed or 0])
        oldest -= max((reach.before for reach in self._reaches.values()), default=0)
        state.segments = [segment for segment in state.segments if segment.last >= oldest]

    def _is_sealed(self, number: int) -> bool:
        return number < (self.state.sealed or 0)

    def _may_change(self, number: int, measurement: Measurement, arrivals: Arrivals) -> bool:
        if not (reach := self._reaches.get(measurement.measure)) or self._is_perfect(measurement):
            return False
        feeding = [reach.target] if self._only_grows(reach.target) else arrivals
        near = range(number - reach.before, number + reach.after + 1)
        return any(n in arrivals.get(source, ()) for source in feeding for n in near)

    def _only_grows(self, target: str) -> bool:
        """A query could take a row back, as when it keeps each key's newest."""
        return target in self._job.topics and not self._job.sources[target].prepare

    def _is_perfect(self, measurement: Measurement) -> bool:
        reach = self._reaches[measurement.measure]
        if measurement.problem is Status.EMPTY:
            return True
        return reach.is_plain and self._only_grows(reach.target) and measurement.figures.bad == 0

    def _with_outlook(self, number: int, measurement: Measurement) -> Measurement:
        reach = self._reaches.get(measurement.measure)
        # A failed window stays open, with its messages, until it can be measured.
        is_open = not self._is_sealed(number) or measurement.problem is Status.ERROR
        waits = only_improves = False
        if reach and not is_open:
            waits = not (self._is_sealed(number + reach.after) or self._is_perfect(measurement))
            only_improves = waits and self._only_grows(reach.target)
        outlook = {"provisional": is_open or waits, "only_improves": only_improves}
        return measurement.model_copy(update=outlook)

    def _with_tallies(self, window: OpenWindow, measurement: Measurement) -> Measurement:
        measure = self._job.measure(measurement.measure)
        assert isinstance(measure, SourceMeasure)
        counts = {
            prefix + kind: count
            for prefix, source in zip(("", "target_"), measure.sources, strict=False)
            if source in self._job.topics
            for kind, count in window.tallies.get(source, Tally())
        }
        if measure.type == "query":  # Its metrics are the user's own columns.
            return measurement
        figures = measurement.figures
        figures = figures.model_copy(update={"metrics": figures.metrics | counts})
        return measurement.model_copy(update={"figures": figures})

    def _empty(self, number: int) -> Iterator[Measurement]:
        for measure in self._job.spark_measures:
            yield Measurement(
                measure=measure.name,
                window=self._stream.numbered(number),
                measured_at=datetime.now(UTC),
                figures=Figures(metrics={"total": 0}),
                problem=Status.EMPTY,
                message=f"source {measure.source!r} has no rows",
            )


def _findings(measurement: Measurement) -> object:
    return measurement.model_dump(mode="json", include={"measure", "figures", "groups", "problem"})


def _outlooks(measurements: list[Measurement]) -> list[tuple[bool, bool]]:
    return [(measurement.provisional, measurement.only_improves) for measurement in measurements]
