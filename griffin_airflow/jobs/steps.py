"""The steps of `prepare` that one query cannot express."""

from typing import Annotated, Literal

from pydantic import Field

from griffin_airflow.jobs.fields import Many, Model, Text


class FromJson(Model):
    """Replaces each row by the JSON object in one column: the named one, or the first."""

    from_json: Text | Literal[True]


class Union(Model):
    """Adds other sources' rows, and keeps the columns that all of them have."""

    union: Annotated[Many[Text], Field(min_length=1)]


Step = Text | FromJson | Union
