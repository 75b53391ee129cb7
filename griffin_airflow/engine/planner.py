"""Measures a batch of windows: plan every measure, share their scans, read off the figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from griffin_airflow.engine.failures import ExecutionError, NoDataError
from griffin_airflow.engine.measures import plan, subject
from griffin_airflow.engine.plans import Aggregate, Plan, Values, aggregate
from griffin_airflow.engine.records import write_records
from griffin_airflow.engine.scans import Computed, Group, compute
from griffin_airflow.engine.sinks import write_sinks
from griffin_airflow.engine.sources.cohort import Cohort, cohorts
from griffin_airflow.engine.workspace import Workspace, attempt, unwrap
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.measures.base import SourceMeasure
from griffin_airflow.metrics.results import Figures, Measurement, Status


@dataclass(frozen=True)
class _Planned:
    measure: SourceMeasure
    whole: Plan
    source_rows: Aggregate
    grouped: Plan | None
    group_rows: Aggregate | None
    columns: dict[str, dict[str, str]]

    @property
    def aggregates(self) -> list[Aggregate]:
        whole = [self.source_rows, *self.whole.aggregates]
        if self.grouped and self.group_rows:
            return [*whole, self.group_rows, *self.grouped.aggregates]
        return whole


def measure_batch(
    workspace: Workspace, application_id: str | None, given: Sequence[Cohort] = ()
) -> list[Measurement]:
    """Measures the `given` cohorts, or else all of the workspace's windows."""
    job, started = workspace.job, datetime.now(UTC)
    _allow_exists_over_unions(workspace)

    def measurement(name: str, window: int, outcome: Outcome) -> Measurement:
        return Measurement(
            measure=name,
            window=workspace.windows[window],
            measured_at=started,
            provisional=job.is_open(workspace.windows[window], started),
            application_id=application_id,
            **(_problem(workspace, name, outcome) if isinstance(outcome, Exception) else outcome),
        )

    found = {}
    for cohort in given or cohorts(workspace):
        for window, outcomes in _measure(cohort, job.spark_measures).items():
            measured = [name for name, outcome in outcomes.items() if isinstance(outcome, dict)]
            written = write_records(cohort.only(window), measured)
            measurements = [
                measurement(name, window, _with_records(outcome, written.get(name, ())))
                for name, outcome in outcomes.items()
            ]
            found[window] = write_sinks(cohort.only(window), measurements)
    return [measurement for window in sorted(found) for measurement in found[window]]


def _allow_exists_over_unions(workspace: Workspace) -> None:
    """This rule crashes on an EXISTS above a union, such as a source with several paths."""
    key, settings = "spark.sql.optimizer.excludedRules", workspace.spark.conf
    rule = "org.apache.spark.sql.catalyst.optimizer.PushProjectionThroughUnion"
    if rule not in (excluded := settings.get(key, "") or ""):
        settings.set(key, f"{excluded},{rule}".lstrip(","))


Outcome = dict[str, Any] | GriffinError
"""The fields of a measurement, or why there are none."""


def _measure(cohort: Cohort, measures: Sequence[SourceMeasure]) -> dict[int, dict[str, Outcome]]:
    plans = {measure.name: attempt(partial(_plan, measure, cohort)) for measure in measures}
    needs = {name: p.aggregates for name, p in plans.items() if isinstance(p, _Planned)}
    computed = compute(cohort.workspace, needs, max(measure.max_groups for measure in measures))

    def read(name: str, window: int) -> dict[str, Any]:
        return _read(unwrap(plans[name]), unwrap(computed[name]), window)

    outcomes = {
        w: {name: attempt(partial(read, name, w)) for name in plans} for w in cohort.windows
    }
    # One damaged file must not fail the windows around it.
    failed = [
        m for m in measures if isinstance(computed.get(m.name, plans[m.name]), ExecutionError)
    ]
    if failed and len(cohort.windows) > 1:
        for half in cohort.halves():
            for window, again in _measure(half, failed).items():
                outcomes[window] |= again
    return outcomes


def _plan(measure: SourceMeasure, cohort: Cohort) -> _Planned:
    source = cohort[measure.source]
    try:
        table = subject(measure, cohort)
        whole = plan(measure, table, cohort)
    except NoDataError as error:
        # Only a measure's own source can be "empty": allow_empty must not excuse a lost target.
        raise NoDataError(Status.MISSING, str(error)) from None
    grouped = group_rows = None
    if measure.group_by:
        table = table.grouped_by(table.columns(measure.group_by))
        grouped, group_rows = plan(measure, table, cohort), aggregate(table, "count(*)")
    columns = {name: cohort[name].types for name in measure.sources}
    return _Planned(measure, whole, aggregate(source, "count(*)"), grouped, group_rows, columns)


def _read(planned: _Planned, computed: Computed, window: int) -> dict[str, Any]:
    def figures(of: Plan, group: Group = ()) -> Figures:
        return of.figures(Values(window, partial(computed.value, window=window, group=group)))

    measure = planned.measure
    fields: dict[str, Any] = {"figures": figures(planned.whole), "columns": planned.columns}
    if not computed.value(planned.source_rows, window):
        unscored = fields["figures"].model_copy(update={"total": None, "bad": None})
        message = f"source {measure.source!r} has no rows"
        return fields | {"figures": unscored, "problem": Status.EMPTY, "message": message}
    if planned.grouped and planned.group_rows:
        groups = computed.groups(planned.group_rows, window)
        if len(groups) > measure.max_groups:
            raise MeasureError(
                f"group_by {', '.join(measure.group_by)} gives more than {measure.max_groups:,} "
                "groups; group by something coarser, or raise `max_groups`"
            )
        fields["groups"] = [
            figures(planned.grouped, group).model_copy(
                update={"group": dict(zip(dict.fromkeys(measure.group_by), group, strict=True))}
            )
            for group in sorted(groups, key=_nulls_last)
        ]
    return fields


def _nulls_last(group: Group) -> list[tuple[bool, bool, Any]]:
    return [(value is None, isinstance(value, str), value) for value in group]


def _with_records(outcome: Outcome, written: tuple[str, ...] | GriffinError) -> Outcome:
    if isinstance(outcome, GriffinError):
        return outcome
    if isinstance(written, GriffinError):
        return MeasureError(f"its rows could not be written: {written}")
    return outcome | {"records": written}


def _problem(workspace: Workspace, measure: str, error: Exception) -> dict[str, Any]:
    if isinstance(error, NoDataError):
        counts = {"total": 0} if error.status is Status.EMPTY else {}
        return {"problem": error.status, "message": str(error), "figures": {"metrics": counts}}
    message = f"{workspace.job.where}: measure {measure!r}: {error}"
    for options in workspace.connections.values():
        for key in options.keys() & {"password", "url"}:
            message = message.replace(options[key] or "***", "***")
    return {"problem": Status.ERROR, "message": message}
