"""Writes a Griffin job as our YAML."""

from pathlib import Path
from typing import Any

import yaml

from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.griffin import job_fields
from griffin_airflow.jobs.griffin.files import Dq
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.service import ServiceJob, with_service_job
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import is_griffin, load_job
from griffin_airflow.jobs.validation import validate


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Our loader reads more as numbers than PyYAML's does, such as 1e3.
        style = "'" if data[:1] in set("0123456789+-.") and "e" in data.lower() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def convert(path: Path, env: Path | None, service_job: Path | None) -> tuple[str, list[str]]:
    """The YAML, and what it lacks of the original. Its paths are absolute, so it can be moved."""
    file, document = Place(str(path)), read_document(path)
    if not is_griffin(document):
        raise file.error("is not a Griffin job or measure: it has no `data.sources`")
    dq = file.read(Dq, document)
    fields = job_fields(dq, file, env)
    if service_job:
        job_file = Place(str(service_job), notes=file.notes)
        exported = job_file.read(ServiceJob, read_document(service_job))
        if exported.measure_id not in (None, document.get("id", exported.measure_id)):
            raise (job_file / "measure.id").error(f"is not the id of the measure in {path}")
        fields = with_service_job(fields, dq, exported, job_file)
    job = load_job(validate(Job, fields, str(path)))
    comments = "".join(f"# {' '.join(note.split())}\n" for note in file.notes)
    return comments + _as_yaml(job), file.notes


def _as_yaml(job: Job) -> str:
    document = job.model_dump(mode="json", exclude_defaults=True, exclude={"file"})
    for key, models in (("measures", job.measures), ("sinks", job.sinks)):
        for n, model in enumerate(models):
            written = document[key][n]
            first = {name: written[name] for name in ("name",) if name in written}
            last = {name: written.pop(name) for name in ("out",) if name in written}
            document[key][n] = first | {"type": model.type} | written | last
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
