"""Loads a job from a file of any format that we read."""

import os
from pathlib import Path
from typing import Any, TypeVar

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.locations import is_absolute
from griffin_airflow.jobs.measures.attribute_quality import AttributeQuality
from griffin_airflow.jobs.measures.base import BaseMeasure, RowMeasure
from griffin_airflow.jobs.measures.expectations import Expectations, Suite
from griffin_airflow.jobs.outputs import Output
from griffin_airflow.jobs.sinks import HdfsSink
from griffin_airflow.jobs.validation import validate

JobLike = Job | str | os.PathLike[str]
OutputT = TypeVar("OutputT", Output, HdfsSink)
GRIFFIN_KEYS = {"data.sources", "process.type", "evaluate.rule", "measure.type"}


def load_job(job: JobLike, env: str | os.PathLike[str] | None = None) -> Job:
    """A job with its paths made absolute. `env` is the env.json that goes with a Griffin file."""
    if isinstance(job, Job):
        return anchored(job, Path.cwd())
    path = Path(job)
    return job_from_document(read_document(path), str(path), path.absolute().parent, env)


def is_griffin(document: Any) -> bool:
    return isinstance(document, dict) and bool(GRIFFIN_KEYS & document.keys())


def job_from_document(
    document: Any, origin: str, folder: Path, env: str | os.PathLike[str] | None = None
) -> Job:
    if not isinstance(document, dict):
        raise InputError(f"{origin}: a job is a mapping with `name`, `sources` and `measures`")
    if is_griffin(document):
        from griffin_airflow.jobs.griffin import translate

        return anchored(translate(document, origin, Path(env) if env else None), Path.cwd())
    if env:
        raise InputError(f"{env}: goes only with a Griffin job, and {origin} is not one")
    return anchored(validate(Job, document | {"file": origin}, origin), folder)


def anchor(path: str, folder: Path) -> str:
    """A relative path starts at `folder`, in whose own name a `#` is no pattern."""
    if is_absolute(path):
        return path
    return os.path.normpath(Path(str(folder).replace("#", r"\#"), path))


def anchored(job: Job, folder: Path) -> Job:
    sources = {
        name: source.model_copy(update={"path": tuple(anchor(p, folder) for p in source.path)})
        for name, source in job.sources.items()
    }
    jars = tuple(anchor(jar, folder) for jar in job.spark.jars)
    if (stream := job.stream) and stream.checkpoint and not is_absolute(stream.checkpoint):
        checkpoint = os.path.normpath(folder / stream.checkpoint)
        stream = stream.model_copy(update={"checkpoint": checkpoint})
    return job.model_copy(
        update={
            "sources": sources,
            "stream": stream,
            "measures": tuple(_anchored_measure(measure, folder) for measure in job.measures),
            "quarantine": job.quarantine and _anchored_output(job.quarantine, folder),
            "sinks": tuple(
                _anchored_output(sink, folder) if isinstance(sink, HdfsSink) else sink
                for sink in job.sinks
            ),
            "spark": job.spark.model_copy(update={"jars": jars}),
        }
    )


def _anchored_output(output: OutputT, folder: Path) -> OutputT:
    if is_absolute(output.path):
        return output
    return output.model_copy(update={"path": os.path.normpath(folder / output.path)})


def _anchored_measure(measure: BaseMeasure, folder: Path) -> BaseMeasure:
    if isinstance(measure, RowMeasure) and measure.records:
        return measure.model_copy(update={"records": _anchored_output(measure.records, folder)})
    if isinstance(measure, Expectations) and isinstance(measure.suite, str):
        path = folder / measure.suite
        return measure.model_copy(update={"suite": validate(Suite, read_document(path), str(path))})
    if isinstance(measure, AttributeQuality):
        schema, report = measure.data_schema, measure.report
        if isinstance(schema, str):
            path = folder / schema
            if not (isinstance(read := read_document(path), dict) and read):
                raise InputError(f"{path}: must hold a JSON Schema or an Avro record")
            schema = read
        if report and not is_absolute(report):
            report = os.path.normpath(folder / report)
        return measure.model_copy(update={"data_schema": schema, "report": report})
    return measure
