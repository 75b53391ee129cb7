"""The one way in which measurements become stored results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from secrets import randbits

from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures.tables import SchemaChange
from griffin_airflow.jobs.windows import INSTANT, Window
from griffin_airflow.metrics import schema_change
from griffin_airflow.metrics.health import judge
from griffin_airflow.metrics.results import Measurement, Result, Run
from griffin_airflow.metrics.stores.base import Store

_ATTEMPTS = 100
_FINDINGS = {"figures", "groups", "problem", "provisional", "columns"}


def record(
    job: Job, measurements: Iterable[Measurement], store: Store, run: Run | None = None
) -> list[Result]:
    """Judge and store measurements. The results come back in the same order.

    Stored later windows are judged again where they depend on these, so that runs in any order,
    or at the same time, end in the verdicts of one run in order.
    """
    given = [judge(job, measurement, run) for measurement in measurements]
    results = {(result.measure, result.window): result for result in given}
    series = [
        _Series(job, name, store, reach)
        for name in dict.fromkeys(result.measure for result in given)
        if (reach := _reach(job, name))
    ]
    for each in series:
        fresh = {window: r for (name, window), r in results.items() if name == each.measure}
        results |= {(each.measure, result.window): result for result in each.judge_new(fresh)}
    store.write(list(results.values()))
    for each in series:
        for result in each.settle():
            mine = results.get(key := (each.measure, result.window))
            if mine and mine.measured_at == result.measured_at:
                results[key] = result
    return [results[result.measure, result.window] for result in given]


def _reach(job: Job, name: str) -> int:
    """How many earlier results a verdict on this measure can depend on."""
    measure = job.measure(name)
    reach = schema_change.REACH if schema_change.follows_history(measure) else 0
    if measure.anomalies:
        from griffin_airflow.metrics.anomalies.history import reach_of

        reach += reach_of(job)
    return reach


def _judged(job: Job, history: Sequence[Result], first: int) -> list[Result]:
    """The results from `first` on, each judged against those before it."""
    measure = job.measure(history[0].measure)
    if isinstance(measure, SchemaChange) and schema_change.follows_history(measure):
        history = [*history[:first], *schema_change.against_previous(measure, history, first)]
    if not measure.anomalies:
        return [judge(job, result, result.run) for result in history[first:]]
    from griffin_airflow.metrics.anomalies.history import remarks_on

    remarks = remarks_on(job, measure.anomalies, history, first)
    pairs = zip(history[first:], remarks, strict=True)
    return [judge(job, result, result.run, its_remarks) for result, its_remarks in pairs]


def _with_revision(result: Result) -> Result:
    return result.model_copy(update={"revision": randbits(31)})


@dataclass
class _Series:
    """One measure's history around a batch, as this writer believes it to be stored."""

    job: Job
    measure: str
    store: Store
    reach: int

    def judge_new(self, fresh: dict[Window, Result]) -> list[Result]:
        """Revises the stored windows that these affect, and leaves writing them to the caller."""
        self._first, self._last = min(fresh), max(fresh)
        self._read(unless_same=fresh)
        self._judge(fresh)
        return [self._known[window] for window in fresh]

    def settle(self) -> list[Result]:
        """Judge again for as long as rival writers have changed the history under us."""
        for _ in range(_ATTEMPTS):
            start, end = self._span
            believed = sum(
                result.revision
                for window, result in self._known.items()
                if (not start or window.start >= start) and (not end or window.start < end)
            )
            if believed != self.store.checksum(self.job.name, self.measure, start=start, end=end):
                self._read(unless_same=None)
                if self._judge({}):
                    continue
            return list(self._known.values())
        raise StoreError(
            f"{self.job.where}: other runs keep changing the verdicts on {self.measure!r}; "
            "they may have another version of the job"
        )

    def _read(self, unless_same: dict[Window, Result] | None) -> None:
        """Later windows are left unread if the batch only repeats what is stored."""
        names, limit = (self.job.name, self.measure), self.reach + 1
        start, end = self._first.start, self._last.start + INSTANT
        earlier = self.store.history(*names, end=start, limit=limit)
        self._known = {
            r.window: r for r in earlier + self.store.history(*names, start=start, end=end)
        }
        horizon: datetime | None = end
        if not (unless_same and all(map(self._repeats, unless_same.values()))):
            later = self.store.history(*names, start=end, limit=limit, oldest=True)
            self._known |= {result.window: result for result in later}
            horizon = later[-1].window.start if len(later) == limit else None
        self._span = earlier[0].window.start + INSTANT if len(earlier) == limit else None, horizon

    def _repeats(self, result: Result) -> bool:
        stored = self._known.get(result.window)
        return bool(stored) and all(getattr(stored, f) == getattr(result, f) for f in _FINDINGS)

    def _judge(self, fresh: dict[Window, Result]) -> bool:
        """Whether any stored verdict had to change."""
        history = [result for _, result in sorted((self._known | fresh).items())]
        first = sum(result.window < self._first for result in history)
        changes = []
        for old, new in zip(history[first:], _judged(self.job, history, first), strict=True):
            if old.window in fresh:
                self._known[old.window] = _with_revision(new)
            elif any(
                getattr(old, f) != getattr(new, f) for f in ("verdict", "group_verdicts", "figures")
            ):
                self._known[old.window] = _with_revision(new)
                changes.append((old, self._known[old.window]))
        self.store.revise(changes)
        return bool(changes)
