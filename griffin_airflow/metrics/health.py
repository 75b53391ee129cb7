"""Judges a measurement against its measure's thresholds and bounds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from griffin_airflow.jobs.fields import nearest
from griffin_airflow.jobs.health import Health
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures.base import SourceMeasure
from griffin_airflow.metrics.results import (
    Expected,
    Figures,
    Measurement,
    Result,
    Run,
    Status,
    Verdict,
)

SEVERITY_STATUS = {"warn": Status.WARNING, "fail": Status.UNHEALTHY}
_SHOWN = 5
Objection = tuple[Status, str]


@dataclass
class Remarks:
    """What history has to say about one set of figures."""

    objections: list[Objection] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)


def judge(
    job: Job, measurement: Measurement, run: Run | None = None, remarks: Sequence[Remarks] = ()
) -> Result:
    """`remarks` are on the whole and then on each group. Without them, it needs no history."""
    measure = job.measure(measurement.measure)
    on_whole, *on_groups = remarks or [Remarks()] * (1 + len(measurement.groups))
    group_verdicts = [
        verdict_of([*_objections(group, measure.health), *on.objections], on.expected)
        for group, on in zip(measurement.groups, on_groups, strict=True)
    ]
    if measurement.problem:
        verdict = verdict_of([(measurement.problem, measurement.message or measurement.problem)])
    else:
        own = [*_objections(measurement.figures, measure.health), *on_whole.objections]
        of_groups = group_objections(measurement.groups, group_verdicts)
        verdict = verdict_of([*own, *of_groups], on_whole.expected)
    return Result(
        **{name: getattr(measurement, name) for name in Measurement.model_fields},
        job=job.name,
        type=measure.type,
        source=measure.source if isinstance(measure, SourceMeasure) else None,
        organization=job.organization,
        verdict=verdict,
        group_verdicts=tuple(group_verdicts),
        fail_below=measure.health.fail_below,
        warn_below=measure.health.warn_below,
        run=run,
    )


def verdict_of(objections: Iterable[Objection], expected: Iterable[Expected] = ()) -> Verdict:
    worst_first = sorted(objections, key=lambda objection: -objection[0].severity)
    status = worst_first[0][0] if worst_first else Status.HEALTHY
    reasons = tuple(reason for _, reason in worst_first)
    return Verdict(status=status, reasons=reasons, expected=tuple(expected))


def group_objections(groups: Sequence[Figures], verdicts: Sequence[Verdict]) -> Iterator[Objection]:
    """The worst few groups by name, and a count of the others."""
    ailing = [pair for pair in zip(groups, verdicts, strict=True) if pair[1].reasons]
    ailing.sort(key=lambda pair: (-pair[1].status.severity, pair[0].score or 0))
    for figures, verdict in ailing[:_SHOWN]:
        yield verdict.status, f"group {figures.label}: {verdict.reasons[0]}"
    if rest := ailing[_SHOWN:]:
        yield rest[0][1].status, f"and {len(rest)} more groups"


def _objections(figures: Figures, health: Health) -> Iterator[Objection]:
    yield from _score_objections(figures, health)
    for finding in figures.findings:
        yield Status.UNHEALTHY, finding
    for metric, bound in health.bounds.items():
        value, status = figures.number(metric), SEVERITY_STATUS[bound.severity]
        known = figures.names
        if value is None and metric not in known:
            yield Status.ERROR, f"health.bounds: no metric {metric!r}; {nearest(metric, known)}"
        elif value is None:
            yield status, f"{metric} has no numeric value, so it is not within its bounds"
        elif bound.min is not None and value < bound.min:
            yield status, f"{metric} is {value:,}, below its minimum of {bound.min:,}"
        elif bound.max is not None and value > bound.max:
            yield status, f"{metric} is {value:,}, above its maximum of {bound.max:,}"


def _score_objections(figures: Figures, health: Health) -> Iterator[Objection]:
    score = figures.exact_score
    if score is None:
        if figures.total is None and (health.fail_below or health.warn_below):
            yield Status.ERROR, "health: this measure has no score to hold to a threshold"
        return
    thresholds = {Status.UNHEALTHY: health.fail_below, Status.WARNING: health.warn_below}
    if health.fail_below is None and health.warn_below is None:
        thresholds[Status.UNHEALTHY] = 100
    for status, threshold in thresholds.items():
        # Through its text, so that 99.9 is 999/10 and not the nearest binary fraction.
        if threshold is not None and score < Fraction(str(threshold)):
            yield status, _describe_bad_rows(figures, threshold)
            return


def _describe_bad_rows(figures: Figures, threshold: float) -> str:
    text = (
        f"{figures.bad:,} of {figures.total:,} rows {'is' if figures.bad == 1 else 'are'} bad: "
        f"{figures.score_text} is below {threshold:.15g}%"
    )
    causes = sorted(((n, name) for name, n in figures.causes.items() if n), key=lambda c: -c[0])
    listed = [f"{name}: {count:,}" for count, name in causes[:_SHOWN]]
    if len(causes) > _SHOWN:
        listed.append(f"{len(causes) - _SHOWN} more")
    return f"{text} ({', '.join(listed)})" if listed else text
