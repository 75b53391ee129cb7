"""Creates, edits, deletes and exports the form's measures and jobs."""

from datetime import UTC, datetime
from typing import TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from griffin_airflow.dashboard import drafts, host
from griffin_airflow.dashboard.board import Board, BoardDep
from griffin_airflow.dashboard.cards import CARDS, Asset, Card
from griffin_airflow.dashboard.drafts import JOBS, MEASURES, SavedJob, SavedMeasure
from griffin_airflow.dashboard.guards import Body
from griffin_airflow.dashboard.rendering import render
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.validation import validate
from griffin_airflow.jobs.writing import as_yaml

T = TypeVar("T")


def _may_use_form(caller: host.CallerDep) -> None:
    if not caller.may_use_form():
        raise HTTPException(403, "The form needs the rights to edit DAGs and Variables.")


router = APIRouter(dependencies=[Depends(_may_use_form)])


@router.get("/measure-form")
def measure_form(request: Request, board: BoardDep, name: str = "") -> Response:
    saved = _named(board.form_measures, name) if name else None
    offered = _offered(board, saved)
    data = {
        "assets": {id: list(asset.columns.items()) for id, asset in offered.items()},
        "match": [pair.model_dump() for pair in saved.draft.match] if saved else [],
        "operators": drafts.OPERATORS,
    }
    draft = saved.draft.model_dump(exclude_none=True) if saved else {}
    return render(request, "measure_form", board=board, assets=offered, draft=draft, data=data)


@router.get("/job-form")
def job_form(request: Request, board: BoardDep, name: str = "", measure: str = "") -> Response:
    draft = _named(board.form_jobs, name).draft.model_dump() if name else {"measure": measure}
    return render(request, "job_form", board=board, draft=draft)


@router.post("/form-measure", status_code=201)
@router.put("/form-measure")
def save_measure(request: Request, board: BoardDep, body: Body) -> None:
    draft = validate(drafts.MeasureDraft, body, "the measure")
    old = _named(board.form_measures, draft.name) if request.method == "PUT" else None
    if not old and draft.name in host.saved(SavedMeasure, MEASURES):
        raise HTTPException(409, f"There is already a measure called {draft.name!r}.")
    saved = drafts.resolve_measure(draft, _offered(board, old))
    jobs = [drafts.resolve_job(job.draft, saved) for job in _jobs_of(draft.name)]
    for job in jobs:
        board.caller.must_edit(job.draft.name)
    host.save(MEASURES + draft.name, saved)
    for job in jobs:
        _save_job(job, saved)


@router.delete("/form-measure", status_code=204)
def delete_measure(board: BoardDep, name: str) -> None:
    _named(board.form_measures, name)
    if _jobs_of(name):
        raise HTTPException(409, f"A job still runs {name!r}. Delete that job first.")
    host.forget(MEASURES + name)


@router.post("/form-job", status_code=201)
@router.put("/form-job")
def save_job(request: Request, board: BoardDep, body: Body) -> None:
    draft = validate(drafts.JobDraft, body, "the job")
    if request.method == "PUT":
        _named(board.form_jobs, draft.name)
        board.caller.must_edit(draft.name)
    else:
        board.require_stores()
        was_ours = (card := board.cards.get(draft.name)) and card.retired_at
        if not was_ours and draft.name in board.all_jobs.keys() | board.dags.keys():
            raise HTTPException(409, f"There is already a job or a DAG called {draft.name!r}.")
    measure = _named(board.form_measures, draft.measure)
    _save_job(drafts.resolve_job(draft, measure), measure)


@router.delete("/form-job", status_code=204)
def delete_job(board: BoardDep, name: str) -> None:
    """Its results stay in the store, and show again if a job takes its name."""
    _named(board.form_jobs, name)
    board.caller.must_edit(name)
    retired = board.cards[name].model_copy(update={"retired_at": datetime.now(UTC)})
    host.save(CARDS + name, retired)
    host.forget(JOBS + name)


@router.get("/export")
def export(board: BoardDep, job: str = "", measure: str = "") -> Response:
    if job:
        return _download(_named(board.form_jobs, job).job)
    return _download(drafts.job_of(_named(board.form_measures, measure)))


def _download(job: Job) -> Response:
    headers = {"content-disposition": f'attachment; filename="{job.name}.yaml"'}
    return Response(as_yaml(job), media_type="application/yaml", headers=headers)


def _save_job(saved: SavedJob, measure: SavedMeasure) -> None:
    """With a card, so that it is listed before its DAG exists."""
    name, columns = (
        saved.job.name,
        {"source": measure.source.columns, "target": measure.target.columns},
    )
    host.save(CARDS + name, Card.of(saved.job, name, None).with_columns(columns))
    host.save(JOBS + name, saved)


def _jobs_of(measure: str) -> list[SavedJob]:
    return [job for job in host.saved(SavedJob, JOBS).values() if job.draft.measure == measure]


def _offered(board: Board, old: SavedMeasure | None) -> dict[str, Asset]:
    assets = [*((old.source, old.target) if old else ()), *(v.asset for v in board.assets.values())]
    return {asset.id: asset for asset in assets if asset.source and asset.columns}


def _named(among: dict[str, T], name: str) -> T:
    if name not in among:
        raise HTTPException(404, f"Nothing called {name!r} was made in the form.")
    return among[name]
