"""Reaches a job's topics."""

from functools import reduce
from typing import Any

from py4j.java_gateway import JavaPackage
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession

from griffin_airflow.engine.workspace import Connections
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.streams import Kafka

_DEFAULTS = {
    "isolation.level": "read_committed",
    "allow.auto.create.topics": "false",
    "enable.metrics.push": "false",
    "request.timeout.ms": "15000",
    "default.api.timeout.ms": "15000",
    "max.poll.records": "10000",
    "max.partition.fetch.bytes": str(8 * 2**20),
    "receive.buffer.bytes": "-1",
}
_CAUSES = {
    "TimeoutException": "no broker answers at {servers}",
    "UnknownTopicOrPartitionException": "{servers} has no topic {topic!r}",
    "SaslAuthenticationException": "{servers} refuses the credentials",
    "TopicAuthorizationException": "{servers} refuses access to the topic {topic!r}",
}


def _client_settings(kafka: Kafka, connections: Connections) -> dict[str, str]:
    servers = {"bootstrap.servers": kafka.servers} if kafka.servers else {}
    return _DEFAULTS | dict(connections.get(kafka.conn_id or "", {})) | servers | kafka.config


def find_topics(spark: SparkSession, job: Job, connections: Connections) -> dict[str, str]:
    """Kafka's id for each `SOURCE/TOPIC`.

    For a fault, Spark itself would retry for minutes, and then name neither broker nor topic.
    """
    java: Any = spark._jvm
    admin_class = java.org.apache.kafka.clients.admin.AdminClient
    if isinstance(admin_class, JavaPackage):  # What Py4J makes of a name that it cannot find.
        raise MeasureError("Spark lacks its Kafka connector; add it to `spark.packages`")
    ids = {}
    for name, kafka in job.topics.items():
        settings, admin, topic = _client_settings(kafka, connections), None, ""
        try:
            admin = admin_class.create(settings)
            for topic in kafka.topics:
                found = admin.describeTopics([topic]).allTopicNames().get()[topic]
                ids[f"{name}/{topic}"] = found.topicId().toString()
        except Py4JJavaError as error:
            cause = error.java_exception.getCause() or error.java_exception
            kind = cause.getClass().getSimpleName()
            # Kafka's own message may quote a setting, and so a password.
            words = _CAUSES.get(kind, f"{{servers}} cannot be reached with these settings ({kind})")
            words = words.format(servers=settings.get("bootstrap.servers"), topic=topic)
            raise MeasureError(f"{job.where}: source {name!r}: {words}") from None
        finally:
            if admin is not None:
                admin.close()
    return ids


def messages(spark: SparkSession, job: Job, connections: Connections) -> DataFrame:
    """One stream, so that all topics share a batch. `source` is a position in `job.topics`."""

    def read(position: int, kafka: Kafka) -> DataFrame:
        settings = _client_settings(kafka, connections)
        reader = spark.readStream.format("kafka").options(
            subscribe=",".join(kafka.topics),
            startingOffsets=kafka.start,
            failOnDataLoss=True,
            **{f"kafka.{key}": value for key, value in settings.items()},
        )
        return reader.load().selectExpr(f"{position} AS source", "timestamp", "value")

    return reduce(lambda a, b: a.union(b), (read(n, k) for n, k in enumerate(job.topics.values())))
