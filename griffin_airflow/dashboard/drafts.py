"""The measures and jobs that people make in the form. They name only known assets and columns."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from griffin_airflow.dashboard.cards import Asset, Stored
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.fields import Model, nearest
from griffin_airflow.jobs.health import Percent
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.partitions import columns_of
from griffin_airflow.jobs.validation import validate

MEASURES, JOBS = "griffin.form.measure.", "griffin.form.job."
OPERATORS = ("==", "!==", ">", ">=", "<", "<=")
_YEAR = 366 * 86400


def _no_template(text: str) -> str:
    if "{{" in text:
        raise ValueError("must not hold `{{`, which Airflow would run as a template")
    return text


def _plain_id(name: str) -> str:
    if not (name.isascii() and name.replace("_", "").replace("-", "").isalnum() and name[0] != "-"):
        raise ValueError("may hold only letters, digits, `_` and `-`")
    return name


def _date_pattern(pattern: str) -> str:
    if set(pattern) - set("YyMDdHm-_"):
        raise ValueError("must be a date pattern such as YYYYMMdd-HH")
    return pattern


Words = Annotated[str, Field(max_length=500), AfterValidator(_no_template)]
Id = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_plain_id)]
Pattern = Annotated[str, Field(max_length=40), AfterValidator(_date_pattern)]


class FieldPair(Model):
    source: Words
    target: Words
    op: Literal["==", "!==", ">", ">=", "<", "<="] = "=="


class MeasureDraft(Model):
    name: Id
    description: Words = ""
    organization: Words = ""
    source: Words
    target: Words
    match: Annotated[tuple[FieldPair, ...], Field(min_length=1, max_length=200)]
    fail_below: Percent | None = None


class JobDraft(Model):
    name: Id
    measure: Id
    source_partition: Pattern = ""
    target_partition: Pattern = ""
    start_after: Annotated[int, Field(ge=0, le=_YEAR)] = 0
    interval: Annotated[int, Field(ge=60, le=_YEAR)]


class SavedMeasure(Stored):
    """It holds its assets, so that it outlives the jobs that recorded them."""

    draft: MeasureDraft
    source: Asset
    target: Asset


class SavedJob(Stored):
    draft: JobDraft
    job: Job


def resolve_measure(draft: MeasureDraft, assets: Mapping[str, Asset]) -> SavedMeasure:
    chosen = {}
    for side in ("source", "target"):
        asset = assets.get(getattr(draft, side))
        if not (asset and asset.source):
            raise InputError(f"{side}: choose one of the listed data assets")
        for column in (getattr(pair, side) for pair in draft.match):
            if column not in asset.columns:
                hint = nearest(column, asset.columns)
                raise InputError(f"{side}: {asset.name} has no column {column!r}; {hint}")
        chosen[side] = asset
    if chosen["source"].spark.conn_id != chosen["target"].spark.conn_id:
        raise InputError("target: is read through another Spark connection than the source")
    return SavedMeasure(draft=draft, source=chosen["source"], target=chosen["target"])


def resolve_job(draft: JobDraft, saved: SavedMeasure) -> SavedJob:
    schedule = {"interval": draft.interval, "start_after": draft.start_after}
    job = job_of(
        saved, draft.source_partition, draft.target_partition, name=draft.name, schedule=schedule
    )
    return SavedJob(draft=draft, job=job)


def job_of(saved: SavedMeasure, source: str = "", target: str = "", **fields: Any) -> Job:
    """The job that runs a measure. `source` and `target` are partition patterns."""
    draft, spark = saved.draft, saved.source.spark
    document = {
        "name": draft.name,
        "description": draft.description or None,
        "organization": draft.organization or None,
        "sources": {
            "source": _source(saved.source, source),
            "target": _source(saved.target, target),
        },
        "measures": [
            {"name": draft.name, "type": "accuracy", "source": "source", "target": "target"}
            | {"match": [pair.model_dump() for pair in draft.match]}
            | {"health": {"fail_below": draft.fail_below}}
        ],
        "spark": spark.model_copy(
            update={
                "conf": saved.target.spark.conf | spark.conf,
                "jars": tuple(dict.fromkeys([*spark.jars, *saved.target.spark.jars])),
            }
        ),
    }
    return validate(Job, document | fields, "the job")


def _source(asset: Asset, pattern: str) -> dict[str, Any]:
    assert asset.source, "only such assets are offered"
    fields = asset.source.model_dump(mode="json", exclude_defaults=True)
    if not pattern:
        return fields
    patterns, names = columns_of(pattern), asset.partition_columns
    if not names:
        raise InputError(f"{asset.name} has no partition columns; leave its partition empty")
    if len(patterns) > len(names):
        raise InputError(
            f"{pattern!r} is finer than {asset.name}, which has only {', '.join(names)}"
        )
    if not patterns.keys() <= set(names):
        return fields | {"partition": dict(zip(names, patterns.values(), strict=False))}
    return fields | {"partition": pattern}
