"""Runs a streaming round through `spark-submit`, and hands over its updates one at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

from griffin_airflow import settings
from griffin_airflow.engine.streaming import submitted
from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.hooks.sources import source_connections
from griffin_airflow.hooks.spark import connect_url, spark_connection
from griffin_airflow.hooks.staging import Staging, file_system
from griffin_airflow.hooks.submit import GriffinSubmitHook
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.rounds import Update


class SubmittedRound:
    def __init__(self, job: Job, conn_id: str | None) -> None:
        assert job.stream
        connection = spark_connection(job, conn_id)
        if connect_url(connection):
            raise InputError(f"{job.where}: streaming needs spark-submit, not Spark Connect")
        self._job, self._is_running = job, False
        self._hook = GriffinSubmitHook(job, connection, source_connections(job, streaming=True))
        elsewhere = settings.remote_executor() if self._hook.is_local else "a cluster"
        if elsewhere and not job.stream.checkpoint:
            raise InputError(
                f"{job.where}: with {elsewhere}, the next run may be on another machine; "
                "give a `stream.checkpoint` that all of them reach"
            )

    def updates(self, checkpoint: str, staging: Staging) -> Iterator[Update]:
        """Asking for the next update tells Spark that the last one is stored."""
        request = submitted.Request(job=self._job, checkpoint=checkpoint, staging=staging.uri)
        files, folder = file_system(staging.uri)
        staging.clear()  # An old receipt must not pass for a new one.
        pool, self._is_running = ThreadPoolExecutor(1), True
        arguments = submitted.__name__, request.model_dump_json(), staging.uri
        running = pool.submit(self._hook.run, *arguments)
        pool.shutdown(wait=False)
        paths = (f"{folder}/{number:06}{submitted.UPDATE_SUFFIX}" for number in count())
        path = next(paths)
        while not wait([running], timeout=staging.poll_seconds).done:
            if files.exists(path):
                yield Update.model_validate_json(files.cat_file(path))
                files.pipe_file(path + submitted.STORED_SUFFIX, b"")
                path = next(paths)
        self._is_running = False
        running.result()
        if files.exists(path := f"{folder}/{submitted.FAILURE_FILE}"):
            failure = submitted.Failure.model_validate_json(files.cat_file(path))
            raise (InputError if failure.is_input else MeasureError)(failure.message)

    def close(self) -> None:
        """Spark does not outlive the task, however that ends."""
        if self._is_running:
            self._hook.on_kill()
