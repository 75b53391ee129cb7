import shutil
import subprocess
from pathlib import Path

import pytest

from tests.profiler.client import running_server

GRPCURL = Path(__file__).parents[2] / ".work/tools/grpcurl"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    limits = {"LIMITS_RECORDS": "2000", "LIMITS_BYTES": "8000000"}
    variables = {"SAMPLES_HEAD": "5", "SDM_PROFILER_SERVICE_VERSION": "v7", **limits}
    with running_server(tmp_path_factory.mktemp("profiler"), **variables) as running:
        yield running


@pytest.fixture
def client(server):
    client = server.connect()
    with client.channel:
        yield client


@pytest.fixture(scope="session")
def grpcurl():
    program = GRPCURL / "bin/grpcurl"
    if not program.exists():
        if not shutil.which("micromamba"):
            pytest.fail(
                "grpcurl is installed with micromamba, which is not on the PATH. Get it from "
                "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
            )
        command = ["micromamba", "create", "-qy", "-p", GRPCURL, "-c", "conda-forge", "grpcurl"]
        subprocess.run(command, check=True)
    return program
