"""The Spark settings that a job runs with. A user's own always win. Imports no pyspark."""

import json
import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.secrets import is_secret

if TYPE_CHECKING:
    from griffin_airflow.engine.workspace import Connections

_CORES = os.cpu_count() or 1
_ONE_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": f"{min(max(_CORES, 2), 8)}g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Many small partitions keep each hash table within the processor's cache.
    "spark.sql.shuffle.partitions": str(max(64, 4 * _CORES)),
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "4m",
    "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": "64m",
    # Each task takes whole pages, and by default they are so large that the collector lags.
    "spark.buffer.pageSize": "4m",
    # What is shuffled is mostly hashes, which do not compress, and it crosses no network.
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    # Compressing cached text takes longer than parsing it.
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
}
_JDBC_DRIVERS = {
    "postgresql": "org.postgresql:postgresql:42.7.15",
    "mysql": "com.mysql:mysql-connector-j:9.4.0",
    "mariadb": "org.mariadb.jdbc:mariadb-java-client:3.5.6",
}
_SPARK_MODULES = {"avro": "spark-avro", "kafka": "spark-sql-kafka-0-10"}


@dataclass(frozen=True)
class Installation:
    """The Spark that `spark-submit` starts, whose versions the connector jars must match."""

    home: Path
    spark_version: str
    scala_version: str

    @classmethod
    def find(cls, home: Path | None = None) -> "Installation":
        """At `home`, else at $SPARK_HOME, else the one inside pyspark."""
        pyspark = find_spec("pyspark")
        bundled = Path(pyspark.origin).parent if pyspark and pyspark.origin else Path()
        home = home or Path(os.environ.get("SPARK_HOME") or bundled)
        for jar in home.glob("jars/spark-core_*.jar"):
            if versions := re.fullmatch(r"spark-core_([\d.]+)-(\d+\.\d+\.\d+).*", jar.stem):
                return cls(home, spark_version=versions[2], scala_version=versions[1])
        raise MeasureError(f"{home} holds no Spark; install pyspark or correct $SPARK_HOME")

    def defaults_file(self) -> bytes:
        """The user's own spark-defaults.conf."""
        file = Path(os.environ.get("SPARK_CONF_DIR") or self.home / "conf", "spark-defaults.conf")
        return file.read_bytes() if file.is_file() else b""

    def defaults(self) -> dict[str, str]:
        text = self.defaults_file().decode(errors="replace")
        return dict(re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(.*)", text, re.MULTILINE))


def session_settings(job: Job) -> dict[str, str]:
    """What answers depend on. These are set on every session, wherever it runs."""
    ours = {
        "spark.sql.ansi.enabled": "false",
        "spark.sql.session.timeZone": str(job.zone),
        "spark.sql.legacy.timeParserPolicy": "CORRECTED",
        "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
        "spark.sql.variable.substitute": "false",
    }
    return ours | {key: value for key, value in job.spark.conf.items() if "spark.sql." in key}


def launch_settings(
    job: Job, spark: Installation, connections: "Connections", *, local: bool
) -> dict[str, str]:
    """What a new Spark application starts with. Tuning for one machine stays off clusters."""
    options, users_defaults = job.spark, spark.defaults()
    settings = dict(_ONE_MACHINE if local else {})
    if any(source.table and not source.jdbc for source in job.sources.values()):
        settings["spark.sql.catalogImplementation"] = "hive"
    settings = {key: value for key, value in settings.items() if key not in users_defaults}
    resources = {
        "spark.driver.memory": options.driver_memory,
        "spark.executor.memory": options.executor_memory,
        "spark.executor.cores": options.executor_cores,
        "spark.executor.instances": options.num_executors,
    }
    settings |= {key: str(value) for key, value in resources.items() if value} | options.conf
    connectors = _connectors(job, spark, connections) if options.fetch_connectors else []
    lists = {
        "spark.jars.packages": [*options.packages, *connectors],
        "spark.jars.repositories": options.repositories,
        "spark.jars": options.jars,
    }
    for key, items in lists.items():
        if items:
            before = settings.get(key, users_defaults.get(key))
            settings[key] = ",".join(dict.fromkeys(filter(None, [before, *items])))
    return settings


def hide_secrets(
    settings: dict[str, str], spark: Installation, private_folder: str
) -> tuple[dict[str, str], str | None]:
    """The settings fit for a command line, which anyone can read, and a file of the others."""
    if not (hidden := {key: value for key, value in settings.items() if is_secret(key, value)}):
        return settings, None
    # Spark reads this file in place of spark-defaults.conf.
    lines = [f"{key}={json.dumps(value)[1:-1]}".encode() for key, value in hidden.items()]
    file = Path(private_folder, "spark.properties")
    file.write_bytes(b"\n".join([spark.defaults_file(), *lines]))
    return {key: value for key, value in settings.items() if key not in hidden}, str(file)


def _connectors(job: Job, spark: Installation, connections: "Connections") -> list[str]:
    formats = {source.file_format for source in job.sources.values()}
    urls = [options.get("url", "") for options in connections.values()]
    return [
        f"org.apache.spark:{module}_{spark.scala_version}:{spark.spark_version}"
        for file_format, module in _SPARK_MODULES.items()
        if file_format in formats
    ] + [
        driver
        for database, driver in _JDBC_DRIVERS.items()
        if any(url.startswith(f"jdbc:{database}:") for url in urls)
    ]
