"""Starts Spark for the command line: on this machine, or at `$SPARK_REMOTE`."""

import os
import re
import shlex
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from griffin_airflow.engine.jvm import tuned
from griffin_airflow.engine.settings import Installation, hide_secrets, launch_settings
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job

if TYPE_CHECKING:
    from griffin_airflow.engine.workspace import Connections

_EXIT_SECONDS = 120
_SUBMIT_ARGUMENTS = "PYSPARK_SUBMIT_ARGS"


@contextmanager
def spark_session(
    job: Job,
    connections: "Connections",
    *,
    meanwhile: Callable[[], object] = lambda: None,
    verbose: bool = False,
) -> Iterator[SparkSession]:
    """`meanwhile` runs while the JVM starts. Spark's own log shows only if `verbose`."""
    warnings.filterwarnings("ignore", module="pyspark")
    if remote := os.environ.get("SPARK_REMOTE"):
        with connect_session(remote) as spark:
            yield spark
        return
    installation = Installation.find()
    master = (installation.defaults() | job.spark.conf).get("spark.master", "local[*]")
    settings = launch_settings(job, installation, connections, local=master.startswith("local"))
    settings = {"spark.master": master, "spark.app.name": f"griffin {job.name}"} | settings
    os.environ.setdefault("SPARK_HOME", str(installation.home))
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    with (
        tuned(settings, installation, lambda: class_path) as settings,
        _with_secrets_in_a_file(settings, installation) as settings,
        TemporaryFile() as log,
        ThreadPoolExecutor(1) as pool,
    ):
        output = {"stdout": 2, "stderr": 2} if verbose else {"stdout": log, "stderr": log}
        starting = pool.submit(_start, settings, output, log)
        try:
            meanwhile()
            spark = starting.result()
            java: Any = spark.sparkContext._jvm
            class_path = java.System.getProperty("java.class.path")
            yield spark
        finally:
            if starting.exception() is None:
                _stop(SparkContext._gateway)


@contextmanager
def _with_secrets_in_a_file(
    settings: dict[str, str], spark: Installation
) -> Iterator[dict[str, str]]:
    arguments = os.environ.get(_SUBMIT_ARGUMENTS, "pyspark-shell")
    with TemporaryDirectory(prefix="griffin-") as folder:
        settings, file = hide_secrets(settings, spark, folder)
        if file:
            os.environ[_SUBMIT_ARGUMENTS] = f"--properties-file {shlex.quote(file)} {arguments}"
        try:
            yield settings
        finally:
            os.environ[_SUBMIT_ARGUMENTS] = arguments


def _start(settings: dict[str, str], output: dict[str, Any], log: IO[bytes]) -> SparkSession:
    from py4j.protocol import Py4JError

    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    try:
        gateway = launch_gateway(conf, popen_kwargs=output)  # type: ignore[no-untyped-call]
        return SparkSession(SparkContext(gateway=gateway))
    except (PySparkException, Py4JError) as error:
        log.seek(0)
        text = f"{log.read().decode(errors='replace')}\n{error}"
        cause = re.search(r"\w*(Exception|Error)\b:? .+|Invalid .+|Unrecognized .+", text)
        words = cause[0][:400] if cause else "run with --verbose for its log"
        raise MeasureError(f"Spark did not start: {words}") from None


def _stop(gateway: Any) -> None:
    """The JVM cleans up and exits when its input closes, as it also does if we are killed."""
    try:
        gateway.shutdown()
        gateway.proc.communicate(timeout=_EXIT_SECONDS)
    finally:
        gateway.proc.kill()


@contextmanager
def connect_session(url: str) -> Iterator[SparkSession]:
    """A session of our own on a Spark Connect server, so that our settings touch nobody else."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    spark = SparkSession.builder.remote(url).create()
    try:
        # By default an unreachable server is retried for ten minutes, in silence.
        spark.client.set_retry_policies([DefaultPolicy(max_retries=4)])
        try:
            _ = spark.version
        except PySparkException:
            address = url.partition(";")[0]  # The rest may hold a token.
            raise MeasureError(f"the Spark Connect server at {address} does not answer") from None
        yield spark
    finally:
        spark.stop()
