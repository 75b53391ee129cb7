"""What Airflow loads in each of its processes, so it must stay light."""

from functools import cached_property
from typing import Any

from airflow.plugins_manager import AirflowPlugin

from griffin_airflow.macros import alert, partition, partition_filter, partition_path
from griffin_airflow.timetables import GriffinTimetable


class _Dashboard:
    """An ASGI app that is built at its first request, which a task never makes."""

    @cached_property
    def _app(self) -> Any:
        from griffin_airflow.dashboard.app import create_app

        return create_app()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._app(scope, receive, send)


# The links have no leading slash, so that they work when Airflow is under a URL prefix.
_VIEWS: list[Any] = [
    {"name": "Data Quality", "href": "griffin/", "url_route": "griffin", "destination": "nav"},
    {
        "name": "Data Quality",
        "href": "griffin/job?dag_id={DAG_ID}",
        "url_route": "griffin-job",
        "destination": "dag",
        "applies_to": {"dag.tags.name": ["griffin"]},
    },
]


class GriffinPlugin(AirflowPlugin):
    name = "griffin"
    timetables = [GriffinTimetable]  # noqa: RUF012
    macros = [alert, partition, partition_filter, partition_path]  # noqa: RUF012
    fastapi_apps = [{"name": "Griffin", "app": _Dashboard(), "url_prefix": "/griffin"}]  # noqa: RUF012
    external_views = _VIEWS
