"""The base model and the value types that all parts of a job share."""

import re
from collections.abc import Iterable
from datetime import timedelta
from difflib import get_close_matches
from itertools import count
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)

_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = r"(\d{1,12})\s*(ms|[dhms])\s*"
T = TypeVar("T")


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint to end an error message with."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    return "choose from " + ", ".join(list(by_lower_case.values())[:30])


def uniquely_named(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    """A name that comes again gains a number."""
    named: dict[str, T] = {}
    for name, item in items:
        candidates = (name if n == 1 else f"{name} ({n})" for n in count(1))
        named[next(free for free in candidates if free not in named)] = item
    return named


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(f"unknown key; {nearest(key, known)}")
        self.key = key


class Model(BaseModel):
    """Frozen, and strict about keys: a typing mistake must not switch a check off."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = cls.__pydantic_fields__
            for key in data:
                if key not in known:
                    raise UnknownKeyError(str(key), known)
        return data


def _parse_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).strip().lower()
    if re.fullmatch(r"-?\d{1,12}(\.0)?", text):
        return timedelta(seconds=float(text))
    if not re.fullmatch(f"-?({_DURATION_PART})+", text):
        raise ValueError(f"{value!r} is not whole seconds, or a duration such as 90s, 15m or 1d2h")
    seconds = sum(int(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(_DURATION_PART, text))
    if seconds > 1000 * 365 * 86400:
        raise ValueError(f"{value!r} is longer than a thousand years")
    return timedelta(seconds=-seconds if text.startswith("-") else seconds)


def spell_duration(duration: timedelta) -> str:
    """The shortest text that reads back as this duration, such as `1d2h`."""
    rest, text = round(abs(duration.total_seconds()) * 1000), ""
    for unit, seconds in _UNIT_SECONDS.items():
        whole, rest = divmod(rest, round(seconds * 1000))
        text += f"{whole}{unit}" if whole else ""
    return ("-" if duration < timedelta() else "") + (text or "0s")


def _not_negative(duration: timedelta) -> timedelta:
    if duration < timedelta():
        raise ValueError("must not be negative")
    return duration


def _positive(duration: timedelta) -> timedelta:
    if duration <= timedelta():
        raise ValueError("must be more than zero")
    return duration


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as UTC or Europe/Zurich") from None
    return name


def _as_setting(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


Duration = Annotated[
    timedelta,
    BeforeValidator(_parse_duration),
    PlainSerializer(spell_duration, when_used="json"),
    WithJsonSchema({"type": ["integer", "string"], "examples": [300, "15m", "1d2h"]}),
]
Delay = Annotated[Duration, AfterValidator(_not_negative)]
Length = Annotated[Duration, AfterValidator(_positive)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Text = Annotated[str, Field(min_length=1)]
# Names become DAG ids and folder names, so they hold no slash and start with no dot.
Name = Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=200)]
Setting = Annotated[
    str, BeforeValidator(_as_setting, json_schema_input_type=str | bool | int | float)
]
Many = Annotated[tuple[T, ...], BeforeValidator(as_list)]
"""A list, where a single item may be written without brackets."""
