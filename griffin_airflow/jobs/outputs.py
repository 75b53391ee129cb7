"""The only places that row values are written to."""

from typing import Literal

from griffin_airflow.jobs.fields import Model, Text


class Output(Model):
    path: Text
    format: Literal["parquet", "orc", "json", "csv"] = "parquet"


class Records(Output):
    """All of one measure's rows, each with `__tmst` and `__status`."""


class Quarantine(Output):
    """Each source's bad rows, with the rules that they broke."""

    clean: bool = False
