"""The DAGs of the jobs that were made in the dashboard's form."""

from typing import Any

from airflow.sdk import DAG, Variable
from pydantic import ValidationError

from griffin_airflow.dashboard.drafts import JOBS, SavedJob
from griffin_airflow.factories import broken_dag, create_dag


def create_form_dags(**options: Any) -> dict[str, DAG]:
    """By DAG id. They start switched on. The options are those of `create_dag`."""
    options = {"is_paused_upon_creation": False} | options
    dags = []
    for key, text in _saved_jobs().items():
        if text is None:  # It was deleted just now.
            continue
        try:
            dags.append(create_dag(SavedJob.model_validate_json(text).job, **options))
        except ValidationError as error:
            message = f"the Variable {key} is damaged: {error.errors()[0]['msg']}"
            dags.append(broken_dag(key, message, options.get("default_args")))
    return {dag.dag_id: dag for dag in dags}


def _saved_jobs() -> dict[str, str | None]:
    try:
        return {key: Variable.get(key, None) for key in Variable.keys(JOBS)}
    except ImportError:
        # The SDK lists keys only under a supervisor, which `airflow dags test` does not have.
        from griffin_airflow.dashboard.host import variables

        return variables(JOBS)
