"""The app that Airflow's API server mounts at /griffin."""

import time
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException

from griffin_airflow.dashboard import api, forms, pages
from griffin_airflow.dashboard.guards import guard_writes
from griffin_airflow.dashboard.rendering import render
from griffin_airflow.errors import GriffinError, InputError


def create_app() -> FastAPI:
    app = FastAPI(openapi_url=None, dependencies=[Depends(guard_writes)])
    for module in (pages, forms, api):
        app.include_router(module.router)
    app.get("/static/{name}")(_static)
    for kind in (HTTPException, GriffinError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    return app


def _static(name: str) -> Response:
    plotly = find_spec("plotly")  # Importing it would take a while, and only its script is needed.
    assert plotly and plotly.origin
    files = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
    files["plotly.js"] = Path(plotly.origin).with_name("package_data") / "plotly.min.js"
    if name not in files:
        raise HTTPException(404)
    return FileResponse(files[name], headers={"cache-control": "private, max-age=3600"})


def _refusal(request: Request, error: Exception) -> Response:
    """A page for a browser, and Griffin's error document for any other caller."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, str(error.detail)
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 400, f"{first['loc'][-1]}: {first['msg']}"
    else:
        status, message = 400 if isinstance(error, InputError) else 503, str(error)
    phrase = HTTPStatus(status).phrase
    if "text/html" in request.headers.get("accept", "") and "/api/v1/" not in request.url.path:
        return render(request, "refusal", status, title=phrase, message=message)
    document = {"timestamp": int(time.time() * 1000), "status": status, "error": phrase}
    details = {"code": f"{status}00", "message": message, "path": request.url.path}
    return JSONResponse(document | details, status)
