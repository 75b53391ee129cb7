"""A second server: TLS, the JSON payload, short timeouts and stopping."""

import json
import subprocess
import threading

import grpc
import psutil
import pytest
import trustme

from griffin_airflow.profiler.service import wire
from tests.profiler.client import (
    GRIFFIN,
    Client,
    error_type,
    running_server,
    slow_inspection,
    wait_until,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    tls = ["--tls-cert", "cert.pem", "--tls-key", "key.pem", "--tls-client-ca", "ca.pem"]
    variables = {"PROFILER_TIMEOUT": "2", "PROFILER_READ_TIMEOUT": "2", "PROFILER_PAYLOAD": "json"}
    with running_server(folder, *tls, **variables) as server:
        files = [(folder / name).read_bytes() for name in ("ca.pem", "key.pem", "cert.pem")]
        with grpc.secure_channel(server.address, grpc.ssl_channel_credentials(*files)) as channel:
            yield server, Client(channel)


def test_clients_without_a_certificate_are_turned_away(secure):
    server, _ = secure
    anonymous = grpc.ssl_channel_credentials(server.log.with_name("ca.pem").read_bytes())
    for client in (server.connect(), Client(grpc.secure_channel(server.address, anonymous))):
        with client.channel, pytest.raises(grpc.RpcError):
            client.profile([{"x": 1}])


def test_json_payload(secure):
    _, client = secure
    meta, pieces = client.profile(['{"n":1,"tags":["a","b"]}', '{"n":4.0}', '{"n":null}'])
    document = json.loads("".join(pieces))
    assert meta.request_id == "id-1"
    assert json.loads(meta.schema)["properties"]["tags/1"]["anyOf"] == [
        {"type": "null"},
        {"type": "string"},
    ]
    assert (document["version"], document["totalRecords"]) == ("3", 3)
    assert document["recordSizeStats"]["totalBytes"] == 24 + 9 + 10
    assert document["sampleRowsHead"] == [{"n": 1, "tags/0": "a", "tags/1": "b"}, {"n": 4.0}, {}]
    number = document["columns"][0]
    assert (number["type"], number["mean"], number["missingCount"]) == ("NUMBER", 2.5, 1)
    assert number["percentiles"]["p25"] == 1.75


@pytest.mark.parametrize(
    ("records", "kind"), [([], "NO_DATA"), ([7], "UNKNOWN_ENCODING"), ([{}], "PROFILE_EXCEPTION")]
)
def test_json_errors_are_a_lone_meta(secure, records, kind):
    meta, pieces = secure[1].profile(records)
    assert (error_type(meta), meta.schema, pieces) == (kind, "", [])


def test_a_timeout_ends_the_worker(secure):
    server, client = secure
    idle = server.processes()
    reply = client.inspect_call(slow_inspection())
    assert "timed out after 2 s" in reply.error.message
    assert server.processes() == idle


def test_a_stream_that_never_ends_gets_a_reply(secure):
    release = threading.Event()

    def stalled():
        yield wire.ProfileRequest(json_data="{}")
        release.wait()

    [reply] = secure[1].profile_call(stalled())
    release.set()
    assert "still open after 2 s" in reply.meta.error.message


def test_a_port_in_use_is_reported(secure):
    command = [GRIFFIN, "profiler", "serve", "--port", secure[0].address.split(":")[1]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "cannot listen on 127.0.0.1" in result.stderr


def test_stopping_finishes_the_call_in_progress(secure):
    """Last, because it stops the server."""
    server, client = secure
    processes = server.processes()

    def records():
        yield {"x": 1}
        # One connection carries both calls in order, so the server now has the first.
        client.inspect([], "")
        server.process.terminate()
        wait_until(lambda: "Stopping" in server.log.read_text())
        yield {"x": 2}

    meta, _ = client.profile(records())
    assert (error_type(meta), meta.total_records) == (None, 2)
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.log.read_text()
    _, alive = psutil.wait_procs(processes, timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
