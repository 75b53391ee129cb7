"""Writes a Griffin job as our YAML."""

from pathlib import Path

from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.griffin import job_fields
from griffin_airflow.jobs.griffin.files import Dq
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.service import ServiceJob, with_service_job
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import is_griffin, load_job
from griffin_airflow.jobs.validation import validate
from griffin_airflow.jobs.writing import as_yaml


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
    return comments + as_yaml(job), file.notes
