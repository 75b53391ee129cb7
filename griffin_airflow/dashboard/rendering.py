"""Turns a template into a page. Every value is escaped."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from griffin_airflow import __version__
from griffin_airflow.dashboard.history import moment
from griffin_airflow.dashboard.jobs import STATES
from griffin_airflow.jobs.fields import spell_duration
from griffin_airflow.metrics.results import Result
from griffin_airflow.metrics.stores.points import numeric_metrics

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'self'; base-uri 'none'"
)


def _number(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.10g}"


def _headline(result: Result | None) -> str:
    if not result or result.problem:
        return ""
    if result.figures.score_text:
        return result.figures.score_text
    first = numeric_metrics(result)[:1]
    return "".join(
        f"{name} {_number(round(result.figures.number(name) or 0, 3))}" for name in first
    )


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "number": _number,
    "headline": _headline,
    "duration": spell_duration,
    "moment": moment,
}
_templates.globals |= {"STATES": STATES, "version": __version__}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    values = {"board": None, "query": dict(request.query_params), "page": template} | values
    html = _templates.get_template(f"{template}.html").render(values)
    headers = {"content-security-policy": _POLICY, "cache-control": "no-store"}
    return HTMLResponse(html, status, headers)
