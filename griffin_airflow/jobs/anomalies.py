"""Checks of a metric against its own history."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from griffin_airflow.jobs.fields import Model, Text
from griffin_airflow.jobs.health import Severity

Change = Annotated[float, Field(ge=0)]


class AnomalyCheck(Model):
    """The expected range is learnt, unless a limit on the change from the last window is given."""

    metric: Text | None = None
    """May hold `*`. By default the score, else `total`, else every number."""
    sensitivity: Literal["low", "medium", "high"] = "medium"
    direction: Literal["both", "up", "down"] = "both"
    severity: Severity = "warn"
    max_change: Change | None = None
    max_change_percent: Change | None = None

    @property
    def learns(self) -> bool:
        return self.max_change is None and self.max_change_percent is None


def _spell_out(value: Any) -> Any:
    """`true` is the default check, and a metric's name is the default check on that metric."""
    if isinstance(value, bool):
        return [{}] if value else []
    checks = value if isinstance(value, list | tuple) else [value]
    return [{"metric": check} if isinstance(check, str) else check for check in checks]


_Short = str | AnomalyCheck
AnomalyChecks = Annotated[
    tuple[AnomalyCheck, ...],
    BeforeValidator(_spell_out, json_schema_input_type=bool | _Short | list[_Short]),
]
