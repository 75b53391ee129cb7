"""Volume: the number of rows."""

from griffin_airflow.engine.plans import Plan, aggregate
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.jobs.measures import Volume
from griffin_airflow.metrics.results import Figures


def plan(measure: Volume, table: Table, cohort: Cohort) -> Plan:
    total = aggregate(table, "count(*)")
    return Plan([total], lambda values: Figures(metrics={"total": values.count(total)}))
