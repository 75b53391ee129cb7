"""The driver of a batch job under `spark-submit`."""

import json
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from pydantic import BaseModel

from griffin_airflow.engine.batch_files import write_batches
from griffin_airflow.engine.driver import HadoopFiles, connections_of, driver_session
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window


class Request(BaseModel, defer_build=True):
    job: Job
    windows: list[Window]
    staging: str


def main(request_json: str) -> None:
    import_module("pyspark.sql")
    with ThreadPoolExecutor(1) as pool:
        # The engine loads while the JVM builds the session.
        engine = pool.submit(import_module, "griffin_airflow.engine.measuring")
        with driver_session() as spark:
            measure = engine.result().measure
            request, files = Request.model_validate(json.loads(request_json)), HadoopFiles(spark)
            batches = measure(spark, request.job, request.windows, connections_of(spark))
            write_batches(batches, request.staging, files.write, files.rename)
