"""The task that records a catalog's tables as data assets for the dashboard."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator, Context, Variable

from griffin_airflow.jobs.fields import as_list
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sources import Source
from griffin_airflow.jobs.validation import validate
from griffin_airflow.operators.tasks import reporting

if TYPE_CHECKING:
    from griffin_airflow.dashboard.cards import Asset
    from griffin_airflow.hooks.spark import Application


class GriffinCatalogOperator(BaseOperator):
    """Reads names and columns, and no rows. Each run replaces what this task last recorded.

    :param databases: One database or several, such as `dw` or `iceberg.dw`.
    :param spark: A job's `spark` keys. Jobs that the form makes on these tables get them too.
    """

    template_fields: Sequence[str] = ("databases", "spark")
    ui_color = "#fde8c8"

    def __init__(
        self, *, databases: str | Sequence[str], spark: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.databases = databases
        self.spark = spark
        self._application: Application | None = None

    def execute(self, context: Context) -> int:
        from griffin_airflow.dashboard.cards import CATALOGS, Catalog
        from griffin_airflow.hooks.spark import spark_application
        from griffin_airflow.hooks.staging import task_staging

        with reporting(context):
            # Spark is launched for a job, and one that reads a table gets the Hive catalog.
            document = {
                "name": "catalog",
                "sources": {"table": {"table": "any"}},
                "measures": [{"name": "rows", "type": "volume", "source": "table"}],
                "spark": self.spark or {},
            }
            job = validate(Job, document, self.task_id)
            self._application = spark_application(job)
            with task_staging(context, job) as staging:
                found = self._application.list_tables(list(as_list(self.databases)), staging.uri)
        for name in found["unreadable"]:
            self.log.warning("The columns of %s cannot be read, so it is left out", name)
        assets = tuple(_asset(job, name, table) for name, table in found["tables"].items())
        catalog = Catalog(dag_id=self.dag_id, assets=assets)
        Variable.set(f"{CATALOGS}{self.dag_id}.{self.task_id}", catalog.model_dump_json())
        return len(assets)

    def on_kill(self) -> None:
        if self._application:
            self._application.kill()


def _asset(job: Job, name: str, table: dict[str, Any]) -> "Asset":
    from griffin_airflow.dashboard.cards import Asset

    reader = job.model_copy(update={"sources": {name: Source(table=name)}})
    return Asset(**dict(Asset.of(reader, name)) | table)
