"""A standalone cluster and a Spark Connect server, both from pyspark's own jars."""

import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tenacity import Retrying, stop_after_delay, wait_fixed

from griffin_airflow.engine.settings import Installation
from tests.servers import free_port

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@contextmanager
def _listening(port, program, *arguments):
    home = Installation.find().home
    with tempfile.TemporaryDirectory(prefix="griffin-spark-") as folder:
        env = os.environ | {
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": folder,
            "SPARK_WORKER_DIR": folder,
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_START} -Dspark.master.rest.enabled=false",
        }
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            command = [home / "bin" / program, *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=folder, env=env, stdout=output, stderr=output, start_new_session=True
            )
        try:
            for attempt in Retrying(stop=stop_after_delay(240), wait=wait_fixed(0.3)):
                assert process.poll() is None, log.read_text()[-3000:]
                with attempt:
                    socket.create_connection(("127.0.0.1", port)).close()
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _daemon(name, port, *arguments):
    address = ["--host", "127.0.0.1", "--port", port, "--webui-port", free_port()]
    return _listening(port, "spark-class", f"org.apache.spark.deploy.{name}", *address, *arguments)


@contextmanager
def standalone():
    """Gives the master's URL."""
    port = free_port()
    url = f"spark://127.0.0.1:{port}"
    with (
        _daemon("master.Master", port),
        _daemon("worker.Worker", free_port(), "--cores", 2, "--memory", "2g", url),
    ):
        yield url


@contextmanager
def connect_server():
    """Gives its port."""
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    with _listening(port, "spark-submit", "--class", main, "--master", "local[2]", *options):
        yield port
