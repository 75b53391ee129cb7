"""Both methods over real gRPC, on one shared server."""

import json
import subprocess
import threading

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.profiler_soak import soak
from griffin_airflow.profiler.service import wire
from tests.profiler.client import error_type, slow_inspection, wait_until
from tests.shared_data import SHARED, needs_shared

pytestmark = pytest.mark.slow

CASES_FILE = SHARED / "profiler/cases.json"
CASES = json.loads(CASES_FILE.read_text()) if CASES_FILE.exists() else {}
NUMBER_SCHEMA = {"properties": {"x": {"type": "number"}}}


@needs_shared
@pytest.mark.parametrize(
    "case", CASES.get("cases", []) + CASES.get("fault_cases", []), ids=lambda case: case["id"]
)
def test_reference_case(client, case):
    reply = client.inspect(case["samples"], case["schema"], case["is_schema_inferred"])
    assert error_type(reply) == case["expected"].get("error", {}).get("type")
    if totals := dict(case["expected"].get("metric", {})):
        details = totals.pop("attribute_details")
        actual = {detail.name: detail for detail in reply.metric.attribute_details}
        assert actual.keys() == details.keys()
        for message, figures in [
            (reply.metric, totals),
            *((actual[n], details[n]) for n in actual),
        ]:
            found = {key: getattr(message, key) for key in figures}
            assert found == pytest.approx(figures, abs=CASES["tolerance"])


def test_profile_is_one_meta_then_the_page(client):
    records = [{"n": n, "site": {"city": "Zürich"}} for n in range(30)] + [{"n": 1.5}]
    meta, pieces = client.profile(records)
    page = "".join(pieces)
    assert error_type(meta) is None
    assert (meta.request_id, meta.total_records, meta.service_version) == ("id-31", 31, "v7")
    assert meta.profile_byte_size == len(page.encode()) > len(page)
    assert meta.schema_byte_size == len(meta.schema)
    site = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert json.loads(meta.schema) == {
        "$schema": "http://json-schema.org/schema#",
        "type": "object",
        "properties": {"n": {"type": "number"}, "site": site},
        "required": ["n"],
    }
    assert "site/city" in page
    assert "<tr><th>5</th>" in page and "<tr><th>6</th>" not in page  # SAMPLES_HEAD=5


def test_a_large_non_ascii_page_reaches_a_default_client(client):
    records = [{f"c{c}": f"{row}{'語' * 190}" for c in range(330)} for row in range(15)]
    meta, pieces = client.profile(records)
    page = "".join(pieces)
    assert len(pieces) == 2 and page.endswith("</html>")
    assert len(page.encode()) == meta.profile_byte_size > 4 * 2**20
    assert page.count("語" * 190) == 330 * (10 + 5 + 10)


PAST_LIMITS = {
    "limits.records": [{"x": 1}] * 2001,
    "limits.bytes": [{"x": "a" * 3_000_000}] * 3,
    "limits.depth": ['{"x":' + "[" * 40 + "]" * 40 + "}"],
    "depth = 32": ['{"x":' * 50_000 + "1" + "}" * 50_000],
    "limits.columns": [{f"c{n}": 1 for n in range(1001)}],
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_input_past_a_limit_is_refused(client, limit):
    meta, pieces = client.profile(PAST_LIMITS[limit])
    assert (error_type(meta), pieces) == ("PROFILE_EXCEPTION", []) and limit in meta.error.message
    reply = client.inspect(PAST_LIMITS[limit], NUMBER_SCHEMA)
    assert error_type(reply) == "UNKNOWN" and limit in reply.error.message


@pytest.mark.parametrize("text", ["hunter2 is the password", "", '{"x": "\\ud800"}'])
def test_text_that_is_not_json(server, client, text):
    meta, pieces = client.profile([{"x": 1}, text])
    assert (error_type(meta), meta.request_id, meta.schema) == ("UNKNOWN_ENCODING", "id-2", "")
    assert not pieces
    assert "record 2" in meta.error.message and repr(text[:10]) in meta.error.message
    assert error_type(client.inspect([text], NUMBER_SCHEMA)) == "UNKNOWN_ENCODING"
    assert "UNKNOWN_ENCODING" in server.log.read_text()
    assert "hunter2" not in server.log.read_text()


def test_an_array_is_no_sample(client):
    assert error_type(client.inspect([[{"x": 1}]], NUMBER_SCHEMA)) == "UNKNOWN_ENCODING"


def test_empty_streams(client):
    meta, pieces = client.profile([])
    assert (error_type(meta), meta.request_id, pieces) == ("NO_DATA", "none", [""])
    assert client.inspect([], NUMBER_SCHEMA).metric.attribute_quality_index == 0.5


def test_records_without_columns(client):
    meta, pieces = client.profile([{}, 7])
    assert (error_type(meta), meta.total_records, pieces) == ("PROFILE_EXCEPTION", 2, [""])


def test_a_schema_too_large_for_one_message_is_an_error(client):
    meta, pieces = client.profile([{"k" * 3_000_000: 1}])
    assert (error_type(meta), pieces) == ("PROFILE_EXCEPTION", []) and "4 MiB" in meta.error.message


def test_a_cancelled_call_ends_its_worker(server, client):
    idle = server.processes()
    call = client.inspect_call.future(slow_inspection())
    wait_until(lambda: server.processes() != idle)
    call.cancel()
    wait_until(lambda: server.processes() == idle)
    assert client.inspect([{"x": 1}], NUMBER_SCHEMA).metric.attribute_integrity == 1


def test_a_runaway_pattern_is_stopped_and_serving_goes_on(client):
    schema = {"properties": {"code": {"type": "string", "pattern": "^(a+)+$"}}}
    reply = client.inspect([{"code": "a" * 60 + "!"}], schema)
    assert error_type(reply) == "UNKNOWN" and "'code': a check ran too long" in reply.error.message
    assert client.inspect([{"code": "aa"}], schema).metric.attribute_integrity == 1


def test_a_full_server_says_busy_and_stays_healthy(client):
    release = threading.Event()

    def stalled():
        yield wire.InspectionRequest(samples_json="{}")
        release.wait()

    calls = [client.inspect_call.future(stalled()) for _ in range(11)]
    try:
        wait_until(lambda: any(call.done() for call in calls))
        request = health_pb2.HealthCheckRequest(service=wire.SERVICE)
        status = health_pb2_grpc.HealthStub(client.channel).Check(request).status
    finally:
        release.set()
    assert status == health_pb2.HealthCheckResponse.SERVING
    [refused] = [call for call in calls if call.exception()]
    assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and "busy" in refused.details()


def test_grpcurl_calls_both_methods_through_reflection(server, grpcurl):
    def call(method, request):
        command = [grpcurl, "-plaintext", "-d", json.dumps(request), server.address]
        return subprocess.check_output([*command, f"{wire.SERVICE}/{method}"], text=True)

    replies = call("ProfileDataStream", {"request_id": "1", "json_data": '{"x": 0}'})
    assert '"totalRecords": 1' in replies and "doctype html" in replies
    request = {"samples_json": '{"x": 0}', "schema_json": json.dumps(NUMBER_SCHEMA)}
    assert json.loads(call("InspectQuality", request))["metric"]["attributeQualityIndex"] == 0.75


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections("tcp")
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets} == {"127.0.0.1"}


def test_twenty_clients_get_right_answers_or_busy(server):
    replies = soak(server, seconds=3)
    assert replies["right"] and replies.keys() <= {"right", "busy"}
