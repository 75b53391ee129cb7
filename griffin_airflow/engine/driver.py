"""What any driver that `spark-submit` starts for us needs: a session, secrets and an end."""

import json
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from griffin_airflow.engine.workspace import Connections

CONNECTIONS_VARIABLE = "GRIFFIN_CONNECTIONS"
CONNECTIONS_ALIAS = "griffin.connections"
WORKER_VARIABLE = "GRIFFIN_WORKER_PID"


@contextmanager
def driver_session() -> Iterator["SparkSession"]:
    Thread(target=_exit_when_orphaned, daemon=True).start()
    warnings.filterwarnings("ignore", module="pyspark")
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def _exit_when_orphaned() -> None:
    """When the JVM or the Airflow task is killed. The JVM in its turn ends when we do."""
    parent = os.getppid()
    with suppress(ProcessLookupError):
        while os.getppid() == parent:
            os.kill(int(os.environ.get(WORKER_VARIABLE, os.getpid())), 0)
            time.sleep(0.5)
    os._exit(1)


def connections_of(spark: "SparkSession") -> "Connections":
    """From the environment, which a Kubernetes secret can fill, or Hadoop's credential provider."""
    if not (text := os.environ.pop(CONNECTIONS_VARIABLE, None)):
        text = "".join(hadoop_configuration(spark).getPassword(CONNECTIONS_ALIAS) or ())
    connections: Connections = json.loads(text or "{}")
    return connections


def hadoop_configuration(spark: "SparkSession") -> Any:
    return spark.sparkContext._jsc.hadoopConfiguration()


class HadoopFiles:
    """Writes to any URI that Spark can. A plain path is on this machine, not the default system."""

    def __init__(self, spark: "SparkSession") -> None:
        self._jvm: Any = spark.sparkContext._jvm
        self._configuration = hadoop_configuration(spark)

    def write(self, uri: str, content: bytes) -> None:
        path = self._path(uri)
        stream = path.getFileSystem(self._configuration).create(path, True)
        try:
            stream.write(content)
        finally:
            stream.close()

    def rename(self, old: str, new: str) -> None:
        source, target = self._path(old), self._path(new)
        system = source.getFileSystem(self._configuration)
        # YARN may run a driver twice, and then the first one's file stands.
        if not system.rename(source, target) and not system.exists(target):
            raise OSError(f"{old} could not be renamed")

    def _path(self, uri: str) -> Any:
        return self._jvm.org.apache.hadoop.fs.Path(uri if "://" in uri else f"file://{uri}")
