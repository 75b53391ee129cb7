"""Griffin's HTTP API for metrics, organizations and health."""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from griffin_airflow.dashboard.board import Board, BoardDep, by_organization
from griffin_airflow.dashboard.guards import Body
from griffin_airflow.dashboard.jobs import JobView
from griffin_airflow.errors import InputError
from griffin_airflow.metrics.publishing import prepare, store_prepared
from griffin_airflow.metrics.results import Result

MAX_SIZE, MAX_OFFSET, VALUES_PER_METRIC, MAX_METRICS = 1000, 10_000, 300, 100
MetricName = Annotated[str, Query(alias="metricName", min_length=1)]
router = APIRouter(prefix="/api/v1")


@router.post("/metrics/values")
def publish(board: BoardDep, body: Body) -> list[dict[str, Any]]:
    """Every document is checked before any is stored."""
    board.require_stores()
    by_job = defaultdict(list)
    for document in body if isinstance(body, list) and body else [body]:
        name = document.get("name") if isinstance(document, dict) else None
        job, measure = _find(board.all_jobs, name) if isinstance(name, str) else (None, None)
        renamed = document | {"name": measure} if measure else document
        by_job[job.name if job else None].append(renamed)
    batches = []
    for name, documents in by_job.items():
        view = board.all_jobs[name] if name else None
        _must_write(board, view)
        declared = view.card.published_job if view and view.card else None
        if view and not declared and not _is_only_published(view):
            raise InputError(f"the job {name!r} has no external measure on record to publish to")
        measurements = prepare(documents, declared, None, "the request")
        batches.append((measurements, board.store(view.store if view else None), declared))
    return [_value(result) for batch in batches for result in store_prepared(*batch)]


@router.get("/metrics/values")
def values(
    board: BoardDep,
    name: MetricName,
    size: Annotated[int, Query(ge=0, le=MAX_SIZE)],
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
) -> list[dict[str, Any]]:
    board.require_stores()
    job, measure = _find(board.jobs, name)
    return _values(board, job, measure, offset + size)[offset:] if job else []


@router.delete("/metrics/values", status_code=204)
def delete_values(board: BoardDep, name: MetricName) -> None:
    board.require_stores()
    job, measure = _find(board.jobs, name)
    if job:
        _must_write(board, job)
        board.store(job.store).delete(job.name, measure)


@router.get("/metrics")
def metrics(board: BoardDep, offset: Annotated[int, Query(ge=0)] = 0) -> dict[str, list[Any]]:
    board.require_stores()
    found = defaultdict(list)
    measures = sorted((m for m in board.measures if m.name), key=lambda m: (m.name, m.job.name))
    for m in measures[offset : offset + MAX_METRICS]:
        entry = {"name": m.job.name, "type": m.type.upper(), "owner": m.job.organization}
        found[m.name].append(
            entry | {"metricValues": _values(board, m.job, m.name, VALUES_PER_METRIC)}
        )
    return found


@router.get("/org")
def organizations(board: BoardDep) -> list[str]:
    return sorted(measure_names(board))


@router.get("/org/measure/names")
def measure_names(board: BoardDep) -> dict[str, list[str]]:
    board.require_stores()
    groups = by_organization([measure for measure in board.measures if measure.name])
    return {name: sorted({m.name for m in measures}) for name, measures in groups.items()}


@router.get("/org/{organization:path}")
def measures_of(board: BoardDep, organization: str) -> list[str]:
    if not (names := measure_names(board).get(organization)):
        raise HTTPException(404, f"There is no organization {organization!r} that you may see.")
    return names


@router.get("/jobs/health")
def health(board: BoardDep) -> dict[str, int]:
    board.require_stores()
    jobs = board.jobs.values()
    return {"healthyJobCount": sum(job.is_healthy for job in jobs), "jobCount": len(jobs)}


def _find(jobs: dict[str, JobView], name: str) -> tuple[JobView | None, str | None]:
    """A metric's name is a job's, `JOB/MEASURE`, or that of one job's external measure."""
    job, _, measure = name.partition("/")
    owners = [j for j in jobs.values() if j.card and any(m.name == name for m in j.card.external)]
    # What was published before its job was known must not keep later values from their checks.
    if job in jobs and not (owners and _is_only_published(jobs[job])):
        return jobs[job], measure or None
    if len(owners) > 1:
        raise InputError(f"several jobs have a measure {name!r}; write JOB/{name}")
    return (owners[0], name) if owners else (None, None)


def _is_only_published(job: JobView) -> bool:
    """Whether it is a metric that no job declares."""
    is_own = [(r.type, r.measure) for r in job.latest.values()] == [("external", job.name)]
    return is_own and not job.card and not (job.dag and job.dag.id == job.name)


def _must_write(board: Board, job: JobView | None) -> None:
    dag_id = job.dag_id if job else None
    if not board.may_read(dag_id):
        raise HTTPException(403, "You may not write to this metric.")
    board.caller.must_edit(dag_id)


def _values(board: Board, job: JobView, measure: str | None, limit: int) -> list[dict[str, Any]]:
    return [
        _value(r) for r in reversed(board.store(job.store).history(job.name, measure, limit=limit))
    ]


def _value(result: Result) -> dict[str, Any]:
    known = {"applicationId": result.application_id, "measure": result.measure}
    return {
        "name": result.job,
        "tmst": result.window.tmst,
        "value": result.figures.metrics,
        "metadata": known | {"status": result.status.value},
    }
