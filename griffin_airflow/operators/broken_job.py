"""The task that stands in for a job file which cannot be loaded."""

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException

from griffin_airflow.operators.tasks import leave_alert


class BrokenJobOperator(BaseOperator):
    """Fails with the reason why its job file has no DAG."""

    def execute(self, context: Context) -> None:
        leave_alert(context, str(self.doc))
        raise AirflowFailException(self.doc)
