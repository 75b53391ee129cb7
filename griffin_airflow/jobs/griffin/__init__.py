"""Translates Apache Griffin's job files to our models."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.griffin.connectors import translate_sources
from griffin_airflow.jobs.griffin.files import Dq, Env
from griffin_airflow.jobs.griffin.measures import translate_measure
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sinks import translate_sinks
from griffin_airflow.jobs.griffin.streams import stream_fields
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.validation import validate


def translate(document: dict[str, Any], origin: str, env: Path | None) -> Job:
    file = Place(origin)
    return validate(Job, job_fields(file.read(Dq, document), file, env), origin)


def job_fields(dq: Dq, file: Place, env_path: Path | None) -> dict[str, Any]:
    """The job as a document of our own format."""
    fields: dict[str, Any] = {
        "name": dq.name,
        "description": dq.description or None,
        "organization": dq.organization or None,
        "schedule": dq.schedule,
        "file": file.file,
    }
    if dq.measure_type == "external":
        return fields | {"measures": [{"name": dq.metric_name or dq.name, "type": "external"}]}
    if dq.timestamp > 0 and not dq.schedule:
        fields["timestamp"] = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=dq.timestamp)
    if not dq.data_sources:
        raise (file / "data.sources").error("is required")
    fields |= _sources_and_measures(dq, file)
    is_streaming = dq.process_type == "streaming"
    if is_streaming != any("kafka" in source for source in fields["sources"].values()):
        raise (file / "process.type").error("streaming and the kafka connector go only together")
    if is_streaming and not env_path:
        raise file.error("a streaming job takes its intervals from an env.json; give --env")
    if env_path:
        env_file = Place(str(env_path), notes=file.notes)
        env = env_file.read(Env, read_document(env_path))
        fields["spark"] = {"conf": env.spark.config}
        fields["sinks"] = translate_sinks(dq.sinks, file, env, env_file)
        if is_streaming:
            fields["stream"] = stream_fields(dq, fields["sources"], file, env, env_file)
    elif dq.sinks:
        (file / "sinks").note("left out, as no env.json defines them; give --env")
    return fields


def _sources_and_measures(dq: Dq, file: Place) -> dict[str, Any]:
    sources = translate_sources(dq.data_sources, file)
    stored = [sources[data_source.name] for data_source in dq.data_sources]
    if dq.measures:
        if dq.evaluate_rule and dq.evaluate_rule.rules:
            (file / "evaluate.rule").note("left out, as in Griffin: the job has `measures`")
        measures = [
            translate_measure(m, file / f"measures[{n}]") for n, m in enumerate(dq.measures)
        ]
        fields: dict[str, Any] = {"measures": measures}
        # A star takes `__tmst` along, which shows only in a query's records.
        sees_tmst = any(
            "__tmst" in str(measure).lower() or ("query" in measure and measure["out"]["records"])
            for measure in measures
        )
    elif dq.evaluate_rule and dq.evaluate_rule.rules:
        from griffin_airflow.jobs.griffin.rules import translate_rules

        fields = {"measures": translate_rules(dq, sources, file), "documents": "per_window"}
        sees_tmst = "__tmst" in str([fields, sources]).lower() or any(
            rule.language == "spark-sql" for rule in dq.evaluate_rule.rules
        )
    else:
        raise file.error("give `measures`, or `evaluate.rule` with `rules`")
    for source in stored:
        source["tmst_column"] = bool(sees_tmst)
    return fields | {"sources": sources}
