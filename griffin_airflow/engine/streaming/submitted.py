"""The driver of one streaming round under `spark-submit`."""

import json
import time
from itertools import count
from typing import Any

from pydantic import BaseModel

from griffin_airflow.engine.driver import (
    HadoopFiles,
    connections_of,
    driver_session,
    hadoop_configuration,
)
from griffin_airflow.errors import GriffinError, InputError, MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.rounds import Update

UPDATE_SUFFIX = ".update"
STORED_SUFFIX = ".stored"
FAILURE_FILE = "failure"
_PATIENCE_SECONDS = 3600


class Request(BaseModel, defer_build=True):
    job: Job
    checkpoint: str
    staging: str


class Failure(BaseModel, defer_build=True):
    message: str
    is_input: bool


def main(request_json: str) -> None:
    """The worker puts a receipt beside each update it has stored, and the round waits for it."""
    request, numbers = Request.model_validate(json.loads(request_json)), count()
    with driver_session() as spark:
        from griffin_airflow.engine.streaming.rounds import Rounds

        files, staging = HadoopFiles(spark), request.staging
        java: Any = spark._jvm

        def report(update: Update) -> None:
            name = f"{staging}/{next(numbers):06}{UPDATE_SUFFIX}"
            files.write(f"{staging}/draft", update.model_dump_json().encode())
            files.rename(f"{staging}/draft", name)
            path = java.org.apache.hadoop.fs.Path(name if "://" in name else f"file://{name}")
            system = path.getFileSystem(hadoop_configuration(spark))
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not system.exists(path.suffix(STORED_SUFFIX)):
                if time.monotonic() > deadline:
                    raise MeasureError("the task did not store the results within an hour")
                time.sleep(0.2)

        try:
            Rounds(spark, request.job, request.checkpoint, connections_of(spark), report).run()
        except GriffinError as error:
            failure = Failure(message=str(error), is_input=isinstance(error, InputError))
            files.write(f"{staging}/{FAILURE_FILE}", failure.model_dump_json().encode())
