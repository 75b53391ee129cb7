"""The task that profiles a sample of a job's window."""

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.measures import AttributeQuality
from griffin_airflow.operators.measure import GriffinMeasureOperator


class GriffinProfileOperator(GriffinMeasureOperator):
    """Runs only the job's `attribute_quality` measures. It takes its base's arguments."""

    def _part_to_run(self, job: Job) -> Job:
        if not (measures := tuple(m for m in job.measures if isinstance(m, AttributeQuality))):
            raise InputError(f"{job.where}: has no measure with `type: attribute_quality`")
        # Without the sinks and the quarantine, which a run of the whole job writes.
        return job.model_copy(update={"measures": measures, "sinks": (), "quarantine": None})
