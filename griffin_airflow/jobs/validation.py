"""Validates plain values as a model, and words a failure as one plain message."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.documents import line_of
from griffin_airflow.jobs.fields import UnknownKeyError

M = TypeVar("M", bound=BaseModel)
_PLAIN_WORDS = {
    "missing": "is required",
    "model_type": "must be a mapping of keys to values",
    "model_attributes_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "tuple_type": "must be a list",
    "string_type": "must be text; put it in quotes",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
    "string_pattern_mismatch": "may hold only letters, digits, spaces, `_`, `-` and `.`",
}


def validate(model: type[M], document: Any, origin: str) -> M:
    """`origin` is the file that the document came from, or another name for it."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = error.errors()
        # Of a union's alternatives, the one that got furthest is the one that was meant.
        first = max(
            (problem for problem in problems if problem["loc"][:2] == problems[0]["loc"][:2]),
            key=lambda problem: len(_place(problem, document)),
        )
    place = _place(first, document)
    line = line_of(Path(origin), place) if Path(origin).suffix else None
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    words = _PLAIN_WORDS.get(first["type"]) or first["msg"].removeprefix("Value error, ")
    words = words.replace("Input should", "must")
    parts = (origin + (f", line {line}" if line else ""), path.removeprefix("."), words)
    raise InputError(": ".join(filter(None, parts)))


def _place(problem: ErrorDetails, document: Any) -> list[str | int]:
    """The keys that lead to a problem, without pydantic's labels for the branches of a union."""
    place: list[str | int] = []
    is_missing = problem["type"] == "missing"
    for step in problem["loc"][: -1 if is_missing else None]:
        in_mapping = isinstance(document, dict) and step in document
        if in_mapping or (isinstance(document, list) and step in range(len(document))):
            document = document[step]
            place.append(step)
    if is_missing:
        place.append(problem["loc"][-1])
    if isinstance(cause := problem.get("ctx", {}).get("error"), UnknownKeyError):
        place.append(cause.key)
    return place
