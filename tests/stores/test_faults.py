"""Stores that are down, busy, guarded or damaged."""

import json
import ssl
from base64 import b64encode
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from uuid import uuid4

import pytest
import trustme

from griffin_airflow.errors import StoreError
from griffin_airflow.metrics.stores.elasticsearch import ElasticsearchStore
from griffin_airflow.metrics.stores.elasticsearch_client import Client, Server
from griffin_airflow.metrics.stores.sql import SqlStore
from tests.servers.postgres import PASSWORD
from tests.stores.samples import result

pytestmark = pytest.mark.slow


@pytest.fixture
def index():
    return f"test_{uuid4().hex}"


@contextmanager
def proxy(upstream, fault, tls=None):
    """Passes requests on to the real server, unless `fault` gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, body = fault(self) or self.forward()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def forward(self):
            connection = HTTPConnection(upstream.removeprefix("http://"))
            connection.request(self.command, self.path, self.body, dict(self.headers))
            with connection.getresponse() as response:
                return response.status, json.load(response)

        do_GET = do_PUT = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("name", ["postgres", "opensearch"])
def test_a_store_that_goes_down_and_comes_back(name, request, index):
    server = request.getfixturevalue(f"{name}_server")
    if name == "postgres":
        store = SqlStore(server.url, retries=1)
    else:
        store = ElasticsearchStore(Server(url=server.url, index=index, retries=2))
    with store:
        store.write([result(0, job=index)])
        server.stop()
        try:
            with pytest.raises(StoreError, match=r"127\.0\.0\.1") as failure:
                store.write([result(1, job=index)])
        finally:
            server.start()
        assert PASSWORD not in str(failure.value)
        store.write([result(1, job=index)])
        assert store.history(index) == [result(0, job=index), result(1, job=index)]


def test_a_wrong_postgres_password_is_not_repeated(postgres_url):
    store = SqlStore(postgres_url.replace(PASSWORD, "wrong-secret"), retries=0)
    with pytest.raises(StoreError, match="password authentication failed") as failure:
        store.history("orders")
    assert "wrong-secret" not in str(failure.value)


def test_a_damaged_sqlite_file_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "results.db").write_text("precious " * 100)
    with pytest.raises(StoreError, match=r"results\.db failed: file is not a database"):
        SqlStore(f"sqlite:///{path}").write([result()])
    assert path.read_text() == "precious " * 100


def test_a_refused_write_is_an_error(opensearch_url, index):
    server = Server(url=opensearch_url, index=index)
    with ElasticsearchStore(server) as store:
        store.write([result(0)])
        Client(server).call("PUT", f"/{index}/_settings", {"index.blocks.write": True})
        with pytest.raises(StoreError, match="refused 3 of 3 documents with 403: cluster_block"):
            store.write([result(1), result(2)])


def test_an_index_of_another_program_is_left_alone(opensearch_url, index):
    server = Server(url=opensearch_url, index=index)
    Client(server).call("PUT", f"/{index}", {})
    with pytest.raises(StoreError, match="did not create"):
        ElasticsearchStore(server).write([result()])


def test_busy_answers_and_busy_items_are_sent_again(opensearch_url, index):
    sent = []

    def fault(request):
        if "_bulk" not in request.path:
            return None
        lines = request.body.splitlines(keepends=True)
        sent.append(len(lines) // 2)
        if len(sent) == 3:
            request.body = b"".join(lines[:-2])
            request.headers.replace_header("content-length", str(len(request.body)))
            status, answer = request.forward()
            answer["items"].append({"index": {"status": 429, "error": {"type": "rejected"}}})
            return status, answer
        return {1: (429, {}), 2: (503, {})}.get(len(sent))

    with proxy(opensearch_url, fault) as url:
        store = ElasticsearchStore(Server(url=url, index=index))
        store.write([result(0), result(1)])
        assert store.history("orders") == [result(0), result(1)]
    assert sent == [3, 3, 3, 1]  # Two results, and the pointer to the newer.


def test_a_silent_server_times_out(opensearch_url):
    done = Event()
    with proxy(opensearch_url, lambda _: done.wait(30) and None) as url:
        with pytest.raises(StoreError, match="did not answer in time"):
            ElasticsearchStore(Server(url=url, timeout=0.1, retries=0)).history("orders")
        done.set()


@pytest.mark.parametrize(
    ("credentials", "header"),
    [
        (
            {"login": "me", "password": "sé:cret"},
            "Basic " + b64encode("me:sé:cret".encode()).decode(),
        ),
        ({"api_key": "aWQ6a2V5"}, "ApiKey aWQ6a2V5"),
        ({"api_key": "id:key"}, "ApiKey aWQ6a2V5"),
    ],
)
def test_authentication_over_verified_tls(opensearch_url, index, tmp_path, credentials, header):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(ca_certs := str(tmp_path / "ca.pem"))

    def guard(request):
        given = request.headers["authorization"]
        return None if given == header else (401, {"error": {"reason": f"unknown: {given}"}})

    with proxy(opensearch_url, guard, context) as url:

        def store(**options):
            return ElasticsearchStore(Server(url=url, index=index, **options))

        store(ca_certs=ca_certs, **credentials).write([result()])
        assert store(ca_certs=ca_certs, **credentials).history("orders") == [result()]
        with pytest.raises(StoreError, match=r"TLS failed.*ca_certs"):
            store(**credentials).history("orders")
        with pytest.raises(StoreError, match="401") as failure:
            store(ca_certs=ca_certs, api_key="planted").history("orders")
        assert "planted" not in str(failure.value)
