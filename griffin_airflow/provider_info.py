"""Describes the package to Airflow's provider manager."""

from typing import Any

_OPTIONS = {
    "store_conn_id": "The PostgreSQL, Elasticsearch or SQLite connection that holds the results "
    "of jobs that name no store. By default, a SQLite file in $AIRFLOW_HOME/griffin.",
    "spark_conn_id": "The Spark or Spark Connect connection of jobs that name none. By default, "
    "Spark runs on the worker.",
    "staging": "The folder or URI where Spark leaves results for the worker to store. By "
    "default, $AIRFLOW_HOME/griffin/staging; cluster mode needs a URI that both can reach.",
}


def _listing(*modules: str) -> list[dict[str, Any]]:
    paths = [f"griffin_airflow.{module}" for module in modules]
    return [{"integration-name": "Griffin", "python-modules": paths}]


def get_provider_info() -> dict[str, Any]:
    blank = {"version_added": "0.1.0", "type": "string", "example": None, "default": ""}
    return {
        "package-name": "griffin-airflow",
        "name": "Griffin",
        "description": "Data-quality measures, run on Spark, and gates on their results.",
        "operators": _listing(
            "operators.catalog",
            "operators.measure",
            "operators.profile",
            "operators.publish",
            "operators.streaming",
        ),
        "extra-links": ["griffin_airflow.operators.dashboard.ResultLink"],
        "sensors": _listing("sensors.health"),
        "triggers": _listing("triggers.data", "triggers.health"),
        "notifications": ["griffin_airflow.notifications.on_warning.OnWarning"],
        "config": {
            "griffin": {
                "description": "Defaults for data-quality jobs.",
                "options": {
                    name: {"description": text, **blank} for name, text in _OPTIONS.items()
                },
            }
        },
    }
