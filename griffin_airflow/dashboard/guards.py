"""What every request that writes must pass."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from griffin_airflow.dashboard.host import CallerDep
from griffin_airflow.jobs.documents import MAX_BYTES
from griffin_airflow.metrics.publishing import parse_documents


def guard_writes(request: Request, caller: CallerDep) -> None:
    """On the whole app, so that no route can forget to ask who is calling."""
    if request.method == "GET":
        return
    # A browser adds the cookie to another site's request, but neither of these headers.
    is_deliberate = "x-griffin" in request.headers or request.headers.get(
        "authorization", ""
    ).lower().startswith("bearer ")
    if not is_deliberate or request.headers.get("sec-fetch-site", "none") not in (
        "none",
        "same-origin",
    ):
        raise HTTPException(403, "A write needs a bearer token, or must come from the dashboard.")
    caller.must_edit(None)


async def _body(request: Request) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BYTES:
            raise HTTPException(413, f"The body is larger than {MAX_BYTES // 2**20} MiB.")
    return bytes(content)


def _document(content: Annotated[bytes, Depends(_body)]) -> Any:
    return parse_documents(content, "the request")


Body = Annotated[Any, Depends(_document)]
