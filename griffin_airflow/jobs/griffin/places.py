"""A place in one of Griffin's files, for messages."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.validation import validate

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Place:
    file: str
    keys: str = ""
    notes: list[str] = field(default_factory=list)
    """What the translation could not carry over. All places in one job share the list."""

    def __truediv__(self, key: str) -> "Place":
        return Place(self.file, f"{self.keys}.{key}".removeprefix("."), self.notes)

    def __str__(self) -> str:
        return f"{self.file}: {self.keys}" if self.keys else self.file

    def error(self, problem: str) -> InputError:
        return InputError(f"{self}: {problem}")

    def note(self, remark: str) -> None:
        self.notes.append(f"{self}: {remark}")

    def read(self, model: type[M], document: Any) -> M:
        """The value at this place as a model, with a note for each key that has no effect."""
        try:
            value = validate(model, document, "" if self.keys else self.file)
        except InputError as error:
            raise self.error(str(error)) if self.keys else error from None
        self._note_unknown_keys(value)
        return value

    def _note_unknown_keys(self, value: object) -> None:
        if not isinstance(value, BaseModel):
            return
        if unknown := [key for key in value.model_extra or () if key != "id"]:
            self.note(f"no equivalent for {', '.join(map(repr, unknown))}")
        for name, declared in type(value).model_fields.items():
            key, part = declared.alias or name, getattr(value, name)
            (self / key)._note_unknown_keys(part)
            for n, item in enumerate(part if isinstance(part, tuple) else ()):
                (self / f"{key}[{n}]")._note_unknown_keys(item)
