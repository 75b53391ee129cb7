"""A job exported from Griffin's service, as a schedule and each source's reach in time."""

from datetime import UTC, timedelta
from typing import Annotated, Any

from pydantic import Field

from griffin_airflow.jobs.fields import Name, Text, nearest
from griffin_airflow.jobs.griffin.connectors import source_names
from griffin_airflow.jobs.griffin.files import Dq, Duration, Part, one_of
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.quartz import Rhythm, rhythm_of
from griffin_airflow.jobs.griffin.zones import iana_zone
from griffin_airflow.jobs.sources import Source

_HOUR, _ZERO = timedelta(hours=1), timedelta()


class _Range(Part):
    begin: Duration = -_HOUR
    length: Duration = _HOUR

    @property
    def start(self) -> timedelta:
        """From the time of firing. A negative length reaches backwards."""
        return self.begin + min(self.length, _ZERO)


class _Segment(Part):
    data_connector_name: Text
    as_baseline: bool = False
    segment_range: _Range = _Range()


class _Retries(Part):
    interval: Duration = timedelta(minutes=5)
    repeat: Annotated[int, Field(ge=0, le=100_000)] = 12


class _Predicates(Part):
    checkdonefile_schedule: _Retries = _Retries()


class _Unit(Part):
    data_unit: Duration = _ZERO


class ServiceJob(Part):
    job_type: Annotated[str, one_of("batch")] = "batch"
    job_name: Name
    measure_id: int | None = None
    cron_expression: Text
    cron_time_zone: str = ""
    predicate_config: _Predicates = _Predicates()
    data_segments: Annotated[tuple[_Segment, ...], Field(min_length=1)]


def with_service_job(
    fields: dict[str, Any], dq: Dq, job: ServiceJob, file: Place
) -> dict[str, Any]:
    """The measure's fields, set to run when the job fired and to read what it read."""
    if not job.cron_time_zone:
        (file / "cron.time.zone").note("was the server's zone; UTC is assumed")
    zone = iana_zone(job.cron_time_zone or "UTC", file / "cron.time.zone")
    rhythm = rhythm_of(job.cron_expression, file / "cron.expression")
    baseline = next((s for s in job.data_segments if s.as_baseline), job.data_segments[0])
    schedule = {"timezone": zone, "cron": rhythm.cron, "start_after": rhythm.delay}
    if period := rhythm.interval:
        # The window is the period in which the baseline's segment starts, once it has closed.
        back = max(-((rhythm.delay + baseline.segment_range.start) // period), 1)
        start_after = rhythm.delay + (back - 1) * period
        schedule = {"timezone": zone, "interval": period, "start_after": start_after}
    else:
        (file / "data.segments").note(
            "the runs are unevenly spaced, so each measures all the time since the run before; "
            "set each source's `offset` and `length` to read less"
        )
    connectors = {
        connector.name: (name, connector)
        for source in dq.data_sources
        for name, connector in zip(
            source_names(source), source.placed_connectors.values(), strict=True
        )
    }
    sources = fields.get("sources", {})
    for n, segment in enumerate(job.data_segments):
        place, wanted = file / f"data.segments[{n}]", segment.data_connector_name
        if wanted not in connectors:
            raise place.error(f"no connector is named {wanted!r}; {nearest(wanted, connectors)}")
        name, connector = connectors[wanted]
        if not (grid := Source.model_validate(sources[name]).grid(UTC)):
            place.note(f"{wanted!r} has no #pattern#, so it is read whole")
        elif period:
            unit = place.read(_Unit, {"data.unit": connector.data_unit or None}).data_unit
            step, reach = grid.shortest_step(), segment.segment_range
            last = unit * max(abs(reach.length) // unit - 1, 0) if unit > _ZERO else _ZERO
            if last and unit > step:
                place.note("the partitions between its samples are read too")
            if step > period:  # Windows are then the partitions themselves.
                start = (reach.start - baseline.segment_range.start) // step * step
            else:
                start = rhythm.delay + reach.start + back * period
            is_aligned = sources[name].get("timezone", zone) == zone and step <= 24 * _HOUR
            sources[name] |= _span(start, last, step if is_aligned else None, rhythm)
    fields = fields | {"name": job.job_name, "schedule": schedule, "timestamp": None}
    if any(source.get("done_file") for source in sources.values()):
        retries = job.predicate_config.checkdonefile_schedule
        timeout = retries.interval * max(retries.repeat, 1)
        fields["wait"] = {"interval": retries.interval, "timeout": timeout}
    return fields


def _span(
    start: timedelta, last: timedelta, step: timedelta | None, rhythm: Rhythm
) -> dict[str, timedelta | None]:
    """From the first sample to the one `last` later: out to whole partitions, if they line up."""
    period = rhythm.interval or _ZERO
    if not step or max(period, step) % min(period, step):
        return {"offset": start, "length": last + timedelta(seconds=1)}
    offset = start // step * step
    length = (start + last) // step * step + step - offset
    return {"offset": offset, "length": None if length == max(period, step) else length}
