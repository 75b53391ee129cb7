"""Apache Kafka's own broker, one KRaft node. The Ivy inside Spark fetches its jars."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager
from signal import SIGKILL
from uuid import uuid4

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from griffin_airflow.engine.jvm import find_java
from griffin_airflow.engine.settings import Installation
from tests.servers import TOOLS, Server, free_port, hand_over, server_folder, tool, unprivileged

VERSION = "4.4.0"
USER, PASSWORD = "griffin", 'pass "word\\ 4711'
_JAVA_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def install():
    return tool(f"kafka-{VERSION}", _fetch)


def _fetch(jars):
    spark = Installation.find()
    [ivy] = spark.home.glob("jars/ivy-*.jar")
    command = [find_java(), "-jar", ivy, "-error", "-cache", TOOLS / "ivy"]
    if settings := spark.defaults().get("spark.jars.ivySettings"):
        command += ["-settings", settings]
    command += ["-dependency", "org.apache.kafka", "kafka_2.13", VERSION]
    command += ["-confs", "default", "-retrieve", f"{jars}/[artifact]-[revision].[ext]"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    """`servers` is open to all, and `guarded_servers` asks for `USER` and `PASSWORD`."""

    def __init__(self, servers, guarded_servers):
        self.servers, self.guarded_servers = servers, guarded_servers
        client = {"bootstrap.servers": servers, "enable.metrics.push": False, "log_level": 0}
        self._admin = AdminClient(client)
        self._producer = Producer(client | {"linger.ms": 20})

    def topic(self, name="topic", partitions=1):
        return self.named_topic(f"{name}-{uuid4().hex[:8]}", partitions)

    def named_topic(self, name, partitions=1):
        """A new topic that keeps messages of any age."""
        topic = NewTopic(name, partitions, config={"retention.ms": "-1"})
        self._admin.create_topics([topic])[name].result(120)
        return name

    def make_anew(self, topic):
        self._admin.delete_topics([topic])[topic].result(120)
        self.named_topic(topic)
        self.send(topic, [(0, "once it is stored, the broker knows the new topic")])

    def send(self, topic, messages):
        """Each is a time in epoch seconds, and a dict, raw text, or None for a tombstone."""
        for n, (seconds, value) in enumerate(messages, 1):
            text = json.dumps(value) if isinstance(value, dict) else value
            self._producer.produce(topic, text, timestamp=round(seconds * 1000))
            if n % 50_000 == 0:
                self._producer.flush(120)
        assert self._producer.flush(120) == 0

    def delete_before(self, topic, offset):
        [deleting] = self._admin.delete_records([TopicPartition(topic, 0, offset)]).values()
        deleting.result(60)


@contextmanager
def kafka():
    with server_folder("kafka") as folder:
        # A copy, as nobody may be unable to reach the checkout.
        shutil.copytree(install(), folder / "libs")
        port, guarded, controller = free_port(), free_port(), free_port()
        listeners = f"PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://127.0.0.1:{guarded}"
        login = f"required user_{USER}={json.dumps(PASSWORD)};".replace("\\", "\\\\")
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
            "SASL_PLAINTEXT:SASL_PLAINTEXT",
            "advertised.listeners": listeners,
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": "org.apache.kafka.common."
            f"security.plain.PlainLoginModule {login}",
            "log.dirs": folder / "data",
            "log.cleaner.dedupe.buffer.size": 2**21,
            "offsets.topic.replication.factor": 1,
            "auto.create.topics.enable": "false",
            "log.message.timestamp.after.max.ms": 2**62,
        }
        properties = folder / "server.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        hand_over(folder)
        java = [find_java(), *_JAVA_OPTIONS, "-cp", f"{folder}/libs/*"]
        formatting = ["kafka.tools.StorageTool", "format", "-t", uuid4().hex[:22], "-c", properties]
        done = subprocess.run([*java, *formatting], capture_output=True, **unprivileged())
        assert done.returncode == 0, done.stderr.decode()
        command, servers = [*java, "kafka.Kafka", properties], f"127.0.0.1:{port}"
        with Server(servers, command, folder, lambda: _listens(port), stop_signal=SIGKILL):
            yield Broker(servers, f"127.0.0.1:{guarded}")
