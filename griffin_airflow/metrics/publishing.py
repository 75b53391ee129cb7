"""Stores metrics that were computed elsewhere, given as Griffin's `{name, tmst, value}`."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, field_validator

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.documents import MAX_BYTES, parse_document
from griffin_airflow.jobs.fields import Name, nearest
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures.external import External
from griffin_airflow.jobs.validation import validate
from griffin_airflow.jobs.windows import EPOCH, Window
from griffin_airflow.metrics.health import judge
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.results import Figures, Measurement, Result, Run, Status
from griffin_airflow.metrics.stores.base import Store

MAX_DOCUMENTS = 20_000
_YEAR_9000 = 221_845_392_000_000
_GRIFFIN_BAD = ("bad", "miss", "incomplete")
_GRIFFIN_GOOD = ("good", "matched", "complete")


class _Metadata(BaseModel, defer_build=True):
    application_id: str | None = Field(None, alias="applicationId")


class Document(_Metadata):
    """Griffin 0.5 has `applicationId` at the top, and 0.6 in `metadata`."""

    name: Name
    tmst: Annotated[int, Field(ge=0, lt=_YEAR_9000)]
    value: Annotated[dict[str, JsonValue], Field(min_length=1)]
    metadata: _Metadata | None = None

    @field_validator("tmst", mode="before")
    @classmethod
    def _is_no_boolean(cls, tmst: Any) -> Any:
        return str(tmst) if isinstance(tmst, bool) else tmst

    @field_validator("tmst")
    @classmethod
    def _is_in_milliseconds(cls, tmst: int) -> int:
        if 10**9 <= tmst < 10**10:
            raise ValueError("looks like seconds, but must be milliseconds since the epoch")
        return tmst

    @field_validator("value")
    @classmethod
    def _flatten(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        try:
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise ValueError("holds NaN, infinity or broken text; use null for no value") from None
        pairs = list(_flat(value))
        if len(flat := dict(pairs)) < len(pairs):
            raise ValueError("names a metric twice, once nested and once with a dot")
        if any(isinstance(v, int) and v.bit_length() > 1000 for v in flat.values()):
            raise ValueError("holds a number that is too large")
        return flat


def parse_documents(content: bytes, origin: str) -> Any:
    """From JSON, or from JSON Lines."""
    lines = [line.strip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()]
    filled = [line for line in lines if line]
    if len(content) <= MAX_BYTES and filled[1:] and filled[0][:1] + filled[0][-1:] == b"{}":
        # As one list with its lines in place, so that an error names the right one.
        listed = b"\n".join(line and line + b"," for line in lines).rstrip().removesuffix(b",")
        content = b"[" + listed + b"]"
    name = origin if origin.lower().endswith(".json") else f"{origin}.json"
    try:
        return parse_document(content, name)
    except InputError as error:
        raise InputError(origin + str(error).removeprefix(name)) from None


def publish(
    documents: Any,
    store: Store,
    *,
    job: Job | None = None,
    window: Window | None = None,
    run: Run | None = None,
    origin: str = "published metrics",
) -> list[Result]:
    """Store one document or a list of them. If any is bad, none is stored.

    With a job, each must name one of its external measures, and lands in the job's window that
    holds its `tmst`. Where there is no such grid, it lands in `window`, or else at its `tmst`.
    With no job, it is stored as a job and a measure of its own name.
    """
    return store_prepared(prepare(documents, job, window, origin), store, job, run)


def prepare(
    documents: Any, job: Job | None, window: Window | None, origin: str
) -> list[Measurement]:
    """The half of `publish` that checks, and stores nothing."""
    listed = documents if isinstance(documents, list | tuple) else [documents]
    if not 0 < len(listed) <= MAX_DOCUMENTS:
        raise InputError(f"{origin}: give 1 to {MAX_DOCUMENTS:,} documents, not {len(listed):,}")
    now, dated = datetime.now(UTC), []
    for number, raw in enumerate(listed, 1):
        name = raw.get("name") if isinstance(raw, Mapping) else None
        label = f"{origin}: document {number}" + (f" ({str(name)[:60]!r})" if name else "")
        document = validate(Document, raw, label)
        dated.append((document.tmst, _measurement(document, job, window, now, label)))
    # Of several documents for one window, the latest is its result.
    dated.sort(key=lambda pair: pair[0])
    return list({(m.measure, m.window): m for _, m in dated}.values())


def store_prepared(
    measurements: list[Measurement], store: Store, job: Job | None, run: Run | None = None
) -> list[Result]:
    if job:
        return record(job, measurements, store, run)
    jobs = {name: job_of_its_own(name) for name in {m.measure for m in measurements}}
    results = [judge(jobs[m.measure], m, run) for m in measurements]
    store.write(results)
    return results


def job_of_its_own(name: str) -> Job:
    """The job that a document is stored under when no job declares it."""
    return Job(name=name, measures=(External(name=name),))


def _measurement(
    document: Document, job: Job | None, window: Window | None, now: datetime, label: str
) -> Measurement:
    measure = _declared(job, document.name, label) if job else External(name=document.name)
    moment = EPOCH + timedelta(milliseconds=document.tmst)
    if job and (grid := job.grid):
        window = grid.window_at(moment)
    total, bad = _counts(measure, document.value, label) if measure.is_scored else (None, None)
    return Measurement(
        measure=measure.name,
        window=window or Window(moment, moment),
        measured_at=now,
        figures=Figures(metrics=document.value, total=total, bad=bad),
        problem=Status.EMPTY if total == 0 else None,
        message=f"the published {measure.total} is 0" if total == 0 else None,
        application_id=(document.metadata or document).application_id,
    )


def _declared(job: Job, name: str, label: str) -> External:
    external = {m.name: m for m in job.measures if isinstance(m, External)}
    if name in external:
        return external[name]
    if name == job.name and len(external) == 1:  # Griffin names a metric after its job.
        return next(iter(external.values()))
    hint = nearest(name, external) if external else "add one with `type: external`"
    raise InputError(f"{label}: name: {job.where} has no external measure {name!r}; {hint}")


def _counts(measure: External, value: dict[str, JsonValue], label: str) -> tuple[int, int]:
    usual = (name for name in (*_GRIFFIN_BAD, *_GRIFFIN_GOOD) if name in value)
    part = measure.bad or measure.good or next(usual, "bad")
    counts = []
    for name in (measure.total, part):
        count = value.get(name)
        if isinstance(count, bool) or not isinstance(count, int | float) or count % 1:
            raise InputError(f"{label}: value.{name}: the score needs a whole number of rows here")
        counts.append(int(count))
    total, rows = counts
    if not 0 <= rows <= total < 2**63:
        raise InputError(f"{label}: value.{part}: {rows} is not between 0 and the total, {total}")
    counts_good = measure.good or (not measure.bad and part in _GRIFFIN_GOOD)
    return total, total - rows if counts_good else rows


def _flat(value: dict[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for name, item in value.items():
        if isinstance(item, dict) and item:
            yield from _flat(item, f"{prefix}{name}.")
        else:
            yield prefix + name, item
