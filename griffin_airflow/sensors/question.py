"""What a gate asks of the store, in a form that can travel to the triggerer."""

from collections.abc import Sequence

from griffin_airflow.jobs.job import Job, batches
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.gate import Gate, decide
from griffin_airflow.metrics.results import Result, Value
from griffin_airflow.metrics.stores.base import Store
from griffin_airflow.operators.periods import windows_of


class Question(Value):
    job: Job
    periods: list[Window]
    measures: list[str]
    store_conn_id: str | None
    dag_id: str
    own: bool | None

    def ask(self, store: Store) -> Gate:
        windows = windows_of(self.job, self.periods)
        stored = [result for some in batches(windows) for result in store.read(self.job.name, some)]
        is_own = self.is_own([result for result in stored if result.provisional])
        return decide(self.job, windows, stored, measures=self.measures, accept_provisional=is_own)

    def is_own(self, results: Sequence[Result]) -> bool:
        """Unless it was told, a gate is the job's own if its DAG stored the results."""
        if self.own is not None:
            return self.own
        return all(result.run and result.run.dag_id == self.dag_id for result in results)
