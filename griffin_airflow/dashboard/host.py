"""Everything that the dashboard takes from Airflow's core: users, DAGs and Variables."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails, VariableDetails
from airflow.api_fastapi.core_api.security import get_user
from airflow.models.dag import DagModel, DagTag
from airflow.models.variable import Variable
from airflow.utils.session import create_session
from fastapi import Depends, HTTPException
from pydantic import ValidationError
from sqlalchemy import delete, select

from griffin_airflow.dashboard.cards import Stored
from griffin_airflow.errors import StoreError
from griffin_airflow.factories import TAG

S = TypeVar("S", bound=Stored)


@dataclass(frozen=True)
class Dag:
    id: str
    is_paused: bool
    is_stale: bool
    schedule: str | None
    description: str | None
    timetable: str
    tags: set[str] = field(default_factory=set)

    @property
    def is_a_job(self) -> bool:
        """As `create_dag` makes them. A DAG that only waits on a job may carry the tag too."""
        is_ours = self.timetable.endswith(("GriffinTimetable", "NullTimetable"))
        return is_ours and TAG in self.tags and not self.is_stale


class Caller:
    def __init__(self, user: Annotated[Any, Depends(get_user)]) -> None:
        self._user, self._manager = user, get_auth_manager()

    def readable_dags(self) -> set[str | None]:
        """With None, which stands for what has no DAG, if the caller may read all DAGs."""
        readable: set[str | None] = set(self._manager.get_authorized_dag_ids(user=self._user))
        # Some auth managers say yes to "DAGs in general" for one who may read any single DAG.
        if readable >= dags().keys() and self._manager.is_authorized_dag(
            method="GET", user=self._user
        ):
            readable.add(None)
        return readable

    def may_edit(self, dag_id: str | None = None) -> bool:
        team = DagModel.get_team_name(dag_id) if dag_id else None
        details = DagDetails(id=dag_id, team_name=team) if dag_id else None
        return bool(self._manager.is_authorized_dag(method="PUT", details=details, user=self._user))

    def must_edit(self, dag_id: str | None) -> None:
        if not self.may_edit(dag_id):
            raise HTTPException(
                403, f"You may not edit {f'the DAG {dag_id}' if dag_id else 'DAGs'}."
            )

    def may_use_form(self) -> bool:
        """The form keeps its work in Variables, and that work becomes DAGs."""
        details = VariableDetails(key="griffin.form")
        may_set = self._manager.is_authorized_variable(
            method="PUT", details=details, user=self._user
        )
        return bool(may_set) and self.may_edit()


CallerDep = Annotated[Caller, Depends()]


def dags() -> dict[str, Dag]:
    about = (
        DagModel.is_paused,
        DagModel.is_stale,
        DagModel.timetable_summary,
        DagModel.description,
        DagModel.timetable_type,
    )
    with create_session(scoped=False) as session:
        rows = session.execute(select(DagModel.dag_id, *about))
        found = {row[0]: Dag(*row) for row in rows}
        for dag_id, tag in session.execute(select(DagTag.dag_id, DagTag.name)):
            if dag_id in found:
                found[dag_id].tags.add(tag)
    return found


def variables(prefix: str) -> dict[str, str | None]:
    query = select(Variable).where(Variable.key.startswith(prefix, autoescape=True))
    with create_session(scoped=False) as session:
        return {row.key: row.val for row in session.scalars(query.order_by(Variable.key))}


def saved(model: type[S], prefix: str) -> dict[str, S]:
    """The Variables with this prefix, by the rest of their keys."""
    texts = variables(prefix)
    return {key.removeprefix(prefix): _parsed(model, key, text) for key, text in texts.items()}


@lru_cache(maxsize=4096)
def _parsed(model: Any, key: str, text: str | None) -> Any:
    try:
        return model.model_validate_json(text or "")
    except ValidationError:
        raise StoreError(
            f"the Variable {key} is damaged, or a newer griffin-airflow wrote it"
        ) from None


def save(key: str, value: Stored) -> None:
    Variable.set(key, value.model_dump_json(), description="Kept by the Griffin dashboard.")


def forget(key: str) -> None:
    with create_session(scoped=False) as session:
        session.execute(delete(Variable).where(Variable.key == key))
