"""What a task leaves for the dashboard: its job's card, and a link to its result."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from airflow.sdk import BaseOperatorLink, Context, Variable
from airflow.sdk.exceptions import AirflowRuntimeError
from pydantic import ValidationError

from griffin_airflow import settings
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result

log = logging.getLogger("airflow.task")


class ResultLink(BaseOperatorLink):
    """Airflow asks for it in the task's own process, once the task has ended."""

    name = "Data quality"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        query = getattr(operator, "_result_query", {"dag_id": ti_key.dag_id})
        base = settings.option("base_url", section="api") or ""
        return f"{base.rstrip('/')}/griffin/job?{urlencode(query)}"


def link_to(context: Context, job: Job, window: Window) -> None:
    query = {"job": job.name, "at": window.start.isoformat(), "open": "1"}
    context["ti"].task._result_query = query


def leave_card(
    context: Context, job: Job, store_conn_id: str | None, results: Iterable[Result] = ()
) -> None:
    """The columns are those that `results` saw, or else those on the last card."""
    from griffin_airflow.dashboard.cards import CARDS, Card

    card, key = Card.of(job, context["ti"].dag_id, store_conn_id or job.store), CARDS + job.name
    try:
        before = Variable.get(key, None)
        with suppress(ValidationError):
            old = Card.model_validate_json(before or "")
            if old.retired_at and old.retired_at > context["ti"].start_date:
                return  # The form's job was deleted while this task was running.
            known = {asset.location: asset.columns for asset in old.assets.values()}
            card = card.with_columns({n: known.get(a.location, {}) for n, a in card.assets.items()})
        card = card.with_columns({n: c for result in results for n, c in result.columns.items()})
        if (text := card.model_dump_json()) != before:
            Variable.set(key, text, description="Kept by the Griffin dashboard.")
    except AirflowRuntimeError as error:  # No reason to leave the data unmeasured.
        log.warning("The dashboard's Variable %s could not be set: %s", key, error)


def with_card(
    context: Context, job: Job, store_conn_id: str | None, batches: Iterable[list[Result]]
) -> Iterator[list[Result]]:
    """The same batches, keeping the card up to date as they pass."""
    leave_card(context, job, store_conn_id)
    for results in batches:
        leave_card(context, job, store_conn_id, results)
        yield results
