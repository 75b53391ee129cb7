"""OpenSearch from conda-forge. It has no security plugin, so no authentication or TLS."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tests.servers import Server, free_port, hand_over, server_folder, tool

VERSION = "2.19.1"


def install():
    return tool(f"opensearch-{VERSION}", _fetch) / "libexec" / "opensearch"


def _fetch(prefix):
    if not shutil.which("micromamba"):
        raise RuntimeError(
            "the tests install OpenSearch with micromamba, which is not on PATH; get it "
            "with `brew install micromamba`, or as one file from "
            "https://github.com/mamba-org/micromamba-releases"
        )
    # It is pure Java, so the linux-64 package serves any machine that has a JDK.
    options = ["-c", "conda-forge", "--platform", "linux-64", "--no-deps"]
    create = ["micromamba", "create", "-qy", "-p", prefix]
    subprocess.run([*create, *options, f"opensearch={VERSION}"], check=True)


def _java_home():
    if not (java := shutil.which("java")):
        raise RuntimeError("OpenSearch needs Java 17 or later on PATH")
    return os.environ.get("JAVA_HOME") or str(Path(java).resolve().parents[1])


def _is_ready(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=5s")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


@contextmanager
def opensearch():
    with server_folder("opensearch") as folder:
        home, port = folder / "home", free_port()
        # A copy, as nobody may be unable to reach the checkout. These modules only slow the start.
        unused = ["ingest-*", "analysis-*", "lang-*", "geo", "search-pipeline-*"]
        shutil.copytree(install(), home, ignore=shutil.ignore_patterns(*unused))
        for name in ("logs", "plugins"):
            (home / name).mkdir(exist_ok=True)
        hand_over(folder)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [home / "bin" / "opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        env = {
            "OPENSEARCH_JAVA_HOME": _java_home(),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_TMPDIR": str(folder),
            "TMPDIR": str(folder),
        }
        url = f"http://127.0.0.1:{port}"
        with Server(url, command, folder, lambda: _is_ready(port), env) as server:
            yield server
