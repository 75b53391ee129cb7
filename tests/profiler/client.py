"""Starts the real server, and calls it with gRPC's default settings."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc
import psutil

from griffin_airflow.profiler.service import wire

GRIFFIN = Path(sys.executable).with_name("griffin")


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    log: Path

    def processes(self):
        server = psutil.Process(self.process.pid)
        return [server, *server.children(recursive=True)]

    def connect(self):
        return Client(grpc.insecure_channel(self.address))


@contextmanager
def running_server(folder, *arguments, **variables):
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [GRIFFIN, "profiler", "serve", *arguments],
            env=os.environ | {"PROFILER_SERVER_PORT": "0"} | variables,
            cwd=folder,
            stdout=output,
            stderr=output,
        )
    try:
        wait_until(lambda: process.poll() is not None or "Serving" in log.read_text())
        assert process.poll() is None, log.read_text()
        yield Server(process, re.search(r"profiles on (\S+)", log.read_text())[1], log)
    finally:
        process.terminate()
        process.wait(60)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def as_json(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def error_type(reply):
    return reply.error.Type.Name(reply.error.type) if reply.HasField("error") else None


def slow_inspection():
    """Each column is slow, though too quick to be stopped as a runaway."""
    names = [f"c{n}" for n in range(900)]
    schema = {"properties": {name: {"type": "string", "pattern": "^(a+)+$"} for name in names}}
    sample = dict.fromkeys(names, "a" * 21 + "!")
    yield wire.InspectionRequest(samples_json=as_json(sample), schema_json=as_json(schema))


class Client:
    """Records and schemas that are strings go as they are; others go as JSON."""

    def __init__(self, channel):
        self.channel = channel
        self.profile_call = channel.stream_stream(
            "/io.spoud.sdm.profiler.v1alpha1.Profiler/ProfileDataStream",
            wire.ProfileRequest.SerializeToString,
            wire.ProfileResponse.FromString,
        )
        self.inspect_call = channel.stream_unary(
            "/io.spoud.sdm.profiler.v1alpha1.Profiler/InspectQuality",
            wire.InspectionRequest.SerializeToString,
            wire.InspectionResponse.FromString,
        )

    def profile(self, records):
        first, *rest = self.profile_call(
            wire.ProfileRequest(request_id=f"id-{number}", json_data=as_json(record))
            for number, record in enumerate(records, 1)
        )
        assert first.HasField("meta") and all(reply.HasField("profile") for reply in rest)
        return first.meta, [reply.profile for reply in rest]

    def inspect(self, samples, schema, inferred=False):
        common = {"schema_json": as_json(schema), "is_schema_inferred": inferred}
        return self.inspect_call(
            wire.InspectionRequest(samples_json=as_json(sample), **common) for sample in samples
        )
