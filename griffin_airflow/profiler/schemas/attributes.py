"""What a schema says about one attribute, whichever format it came in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np

from griffin_airflow.errors import InputError
from griffin_airflow.profiler.settings import Limits

NUMBERS = (int, float, Decimal, np.integer, np.floating)
BOOLEANS = (bool, np.bool_)
# Typed tables hold times and bytes where JSON would hold their text.
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "number": NUMBERS,
    "string": (str, bytes, date, time),
    "boolean": BOOLEANS,
    "array": (list, tuple, np.ndarray),
    "object": (dict,),
    "null": (),
    "any": (object,),
}
KINDS = {
    **dict.fromkeys(["number", "integer", "int", "long", "float", "double"], "number"),
    **dict.fromkeys(["string", "bytes", "fixed", "enum"], "string"),
    **dict.fromkeys(["object", "record", "map"], "object"),
    **{kind: kind for kind in ["boolean", "array", "null"]},
}


class SchemaError(InputError):
    """A schema cannot be read, or one of its checks cannot run."""

    def __init__(self, problem: str, path: str = "") -> None:
        super().__init__(f"attribute {path!r}: {problem}" if path else problem)


@dataclass(frozen=True)
class Branch:
    """One type that an attribute may have, with its constraints."""

    kind: str
    minimum: float | None = None
    maximum: float | None = None
    pattern: re.Pattern[str] | None = None
    symbols: frozenset[str] | None = None
    also_accepts: tuple[type, ...] = ()

    @property
    def specification(self) -> float:
        if self.kind == "number":
            return 0.5 + 0.25 * (self.minimum is not None) + 0.25 * (self.maximum is not None)
        if self.kind == "string":
            return 1.0 if self.pattern or self.symbols else 0.5
        return {"boolean": 1.0, "null": 1.0, "array": 0.5, "object": 0.5, "any": 0.0}[self.kind]

    def accepts(self, value: Any) -> bool:
        if isinstance(value, BOOLEANS):
            return self.kind in ("boolean", "any")
        if not isinstance(value, PYTHON_TYPES[self.kind] + self.also_accepts):
            return False
        if isinstance(value, NUMBERS):
            # A bound of 0.1 is a float, which Decimal("0.1") is just below.
            number = float(value) if isinstance(value, Decimal) else value
            return bool(
                (self.minimum is None or number >= self.minimum)
                and (self.maximum is None or number <= self.maximum)
            )
        text = value.isoformat() if isinstance(value, date | time) else value
        if not isinstance(text, str):
            return True
        if self.symbols is not None and text not in self.symbols:
            return False
        return self.pattern is None or self.pattern.search(text) is not None


@dataclass(frozen=True)
class Attribute:
    path: str
    required: bool
    branches: tuple[Branch, ...]
    expectations: Any

    @property
    def specification(self) -> float:
        return min(branch.specification for branch in self.branches)

    def may_be(self, kind: str) -> bool:
        return any(branch.kind in (kind, "any") for branch in self.branches)


def read_branch(type_name: object, keywords: Mapping[str, Any], path: str) -> Branch:
    """A branch of the named type (None for no type), with the constraints in `keywords`."""
    if type_name is not None and str(type_name) not in KINDS:
        raise SchemaError(f"unknown type {type_name!r}", path)
    for key in ("minimum", "maximum"):
        bound = keywords.get(key, 0)
        if type(bound) not in (int, float) or bound != bound:
            raise SchemaError(f"{key} must be a number", path)
    minimum, maximum = keywords.get("minimum"), keywords.get("maximum")
    if minimum is not None and maximum is not None and minimum > maximum:
        raise SchemaError(f"minimum {minimum} is above maximum {maximum}", path)
    pattern = compile_pattern(keywords["pattern"], path) if "pattern" in keywords else None
    return Branch(KINDS.get(str(type_name), "any"), minimum, maximum, pattern)


def compile_pattern(pattern: object, path: str) -> re.Pattern[str]:
    if not isinstance(pattern, str):
        raise SchemaError("a pattern must be a string", path)
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise SchemaError(f"the pattern is no regular expression: {error}", path) from None


class Reader:
    """Counts a walk's steps, because references let a short schema expand without end."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.steps = 0

    def step(self, depth: int) -> None:
        self.steps += 1
        if depth > self.limits.depth:
            raise SchemaError(f"the schema nests past limits.depth = {self.limits.depth}")
        if self.steps > 20 * self.limits.columns:
            raise SchemaError(f"the schema is too large for limits.columns = {self.limits.columns}")
