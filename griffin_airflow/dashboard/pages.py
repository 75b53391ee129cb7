"""The screens. All lie in one folder, so that relative links work under any prefix."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from griffin_airflow.dashboard import history
from griffin_airflow.dashboard.board import BoardDep, by_organization
from griffin_airflow.dashboard.jobs import RANK, MeasureView
from griffin_airflow.dashboard.rendering import render
from griffin_airflow.jobs.windows import INSTANT, parse_time
from griffin_airflow.metrics.documents import column_profiles

CHARTS_PER_PAGE, GROUPS_SHOWN = 12, 200
_DAYS = {"day": 1, "week": 7, "month": 30}
router = APIRouter()


def _period(
    span: Literal["recent", "day", "week", "month", "all"] = "recent",
    start: str = "",
    end: str = "",
) -> history.Period:
    if start or end or span == "all":
        return history.Period(*(_time(text) for text in (start, end)))  # type: ignore[arg-type]
    if span == "recent":
        return history.Period(limit=history.RECENT_POINTS)
    return history.Period(datetime.now(UTC) - timedelta(days=_DAYS[span]))


PeriodDep = Annotated[history.Period, Depends(_period)]


def _time(text: str) -> datetime | None:
    return parse_time(text, UTC) if text else None


def _matching(measures: list[MeasureView], words: str) -> list[MeasureView]:
    def text(measure: MeasureView) -> str:
        return f"{measure.job.organization} {measure.job.name} {measure.name}".lower()

    return [m for m in measures if all(word in text(m) for word in words.lower().split())]


@router.get("/")
def health(request: Request, board: BoardDep, q: str = "") -> Response:
    measures = _matching(board.measures, q)
    counts = Counter(measure.state for measure in measures)
    return render(request, "health", board=board, groups=by_organization(measures), counts=counts)


@router.get("/job")
def job_grid(
    request: Request, board: BoardDep, job: str = "", dag_id: str = "", at: str = ""
) -> Response:
    """One job, or those of one DAG. With `at`, the windows end there."""
    jobs = [board.job(job)] if job else [j for j in board.jobs.values() if j.dag_id == dag_id]
    grids = [(j, *history.grid(board.store(j.store), j, _time(at))) for j in jobs]
    return render(request, "job", board=board, grids=grids, embedded=not job, instant=INSTANT)


@router.get("/metrics")
def metrics(
    request: Request,
    board: BoardDep,
    period: PeriodDep,
    q: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    measures = [m for m in _matching(board.measures, q) if m.result]
    shown = measures[(page - 1) * CHARTS_PER_PAGE : page * CHARTS_PER_PAGE]
    charts = [(m, history.chart(board.store(m.job.store), m, period)) for m in shown]
    pages = -(-len(measures) // CHARTS_PER_PAGE)
    return render(request, "metrics", board=board, charts=charts, number=page, pages=pages)


@router.get("/chart")
def chart(
    request: Request, board: BoardDep, period: PeriodDep, job: str, measure: str, metric: str = ""
) -> Response:
    view = board.measure(job, measure)
    data = history.chart(board.store(view.job.store), view, period, metric)
    return render(request, "chart", board=board, view=view, data=data)


@router.get("/panel")
def panel(
    request: Request, board: BoardDep, job: str, measure: str | None = None, at: str = ""
) -> Response:
    """A result's detail: by default the newest, and of the job's worst measure."""
    view = board.job(job).measures[0] if measure is None else board.measure(job, measure)
    store, result = board.store(view.job.store), view.result
    if start := _time(at):
        found = store.history(job, measure, start=start, end=start + timedelta(milliseconds=1))
        result = max(found, key=lambda each: each.status.severity, default=None)
        view = board.measure(job, result.measure) if result else view
    groups = list(zip(result.groups, result.group_verdicts, strict=True)) if result else []
    groups.sort(key=lambda pair: RANK[pair[1].status])
    is_by_column = result and result.type in ("profiling", "attribute_quality")
    return render(
        request,
        "panel",
        board=board,
        view=view,
        result=result,
        is_newest=not at or result == view.result,
        trouble=history.trouble(store, result) if result else [],
        streak_limit=history.STREAK,
        groups=groups[:GROUPS_SHOWN],
        profile=column_profiles(result.figures) if result and is_by_column else {},
        data=history.chart(store, view, history.Period(limit=history.RECENT_POINTS)),
    )


@router.get("/assets")
def assets(request: Request, board: BoardDep) -> Response:
    return render(request, "assets", board=board)


@router.get("/measures")
def measures(request: Request, board: BoardDep, q: str = "") -> Response:
    named = [measure for measure in _matching(board.measures, q) if measure.name]
    return render(request, "measures", board=board, measures=named)


@router.get("/jobs")
def jobs(request: Request, board: BoardDep) -> Response:
    listed = sorted(board.jobs.values(), key=lambda job: RANK[job.state])
    return render(request, "jobs", board=board, jobs=listed)
