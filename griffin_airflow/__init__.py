"""Data-quality measures for Airflow 3, run on Spark.

The public names load on first use, so that the command line and Spark never import Airflow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from griffin_airflow.assets import healthy_asset as healthy_asset
    from griffin_airflow.dashboard.dags import create_form_dags as create_form_dags
    from griffin_airflow.factories import GriffinTaskGroup as GriffinTaskGroup
    from griffin_airflow.factories import create_dag as create_dag
    from griffin_airflow.factories import create_dags as create_dags
    from griffin_airflow.jobs.job import Job as Job
    from griffin_airflow.jobs.loading import load_job as load_job
    from griffin_airflow.jobs.measures import *  # noqa: F403
    from griffin_airflow.jobs.schedule import Schedule as Schedule
    from griffin_airflow.jobs.sources import Source as Source
    from griffin_airflow.notifications.on_warning import OnWarning as OnWarning
    from griffin_airflow.operators.catalog import GriffinCatalogOperator as GriffinCatalogOperator
    from griffin_airflow.operators.measure import GriffinMeasureOperator as GriffinMeasureOperator
    from griffin_airflow.operators.profile import GriffinProfileOperator as GriffinProfileOperator
    from griffin_airflow.operators.publish import GriffinPublishOperator as GriffinPublishOperator
    from griffin_airflow.operators.streaming import (
        GriffinStreamingOperator as GriffinStreamingOperator,
    )
    from griffin_airflow.sensors.health import GriffinHealthSensor as GriffinHealthSensor
    from griffin_airflow.timetables import GriffinTimetable as GriffinTimetable

_NAMES_BY_MODULE = {
    "assets": "healthy_asset",
    "dashboard.dags": "create_form_dags",
    "factories": "GriffinTaskGroup create_dag create_dags",
    "jobs.job": "Job",
    "jobs.loading": "load_job",
    "jobs.measures": "Accuracy AttributeQuality Completeness Duplication Expectations External "
    "Freshness Profiling "
    "Query ReferentialIntegrity SchemaChange SchemaConformance SparkSql Timeliness Validity Volume",
    "jobs.schedule": "Schedule",
    "jobs.sources": "Source",
    "notifications.on_warning": "OnWarning",
    "operators.catalog": "GriffinCatalogOperator",
    "operators.measure": "GriffinMeasureOperator",
    "operators.profile": "GriffinProfileOperator",
    "operators.publish": "GriffinPublishOperator",
    "operators.streaming": "GriffinStreamingOperator",
    "sensors.health": "GriffinHealthSensor",
    "timetables": "GriffinTimetable",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_MODULES])
