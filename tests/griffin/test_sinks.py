import json
import os
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

import pytest
import urllib3

from griffin_airflow.engine.session import connect_session
from griffin_airflow.errors import InputError, StoreError
from griffin_airflow.hooks.store import open_store
from tests.griffin.conftest import TMST
from tests.griffin.jobs import METRIC, RECORD, connected, dsl, filled, spark_sql
from tests.servers import free_port
from tests.servers.spark import connect_server


@pytest.fixture
def receiver():
    """Answers with each of `statuses` in turn, and then with 200. None is no answer at all."""

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.command, self.headers, body))
            if status := server.statuses.pop(0) if server.statuses else 200:
                self.send_response(status)
                self.end_headers()
            else:
                self.rfile.read()

        def do_POST(self):
            self.do_PUT()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.statuses = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def sending(griffin, url, **config):
    env = griffin.env({"name": "ES", "type": "elasticsearch", "config": {"api": url, **config}})
    src = griffin.table("src", {"id": [1]})
    return griffin.load([src], rules=[spark_sql("SELECT 1 AS n")], env=env, sinks=["es"])


def test_http_puts_retries_times_out_and_keeps_its_password(griffin, receiver):
    receiver.statuses = [503, None]
    url = f"http://me:pl%40nted@127.0.0.1:{receiver.server_port}/m"
    job = sending(griffin, url, method="put", **{"connection.timeout": "500ms"})
    griffin.run(job)

    assert [method for method, _, _ in receiver.seen] == ["PUT"] * 3
    _, headers, body = receiver.seen[-1]
    assert headers["Authorization"] == f"Basic {b64encode(b'me:pl@nted').decode()}"
    assert (body["name"], body["tmst"], body["value"]) == ("job", TMST, {"n": 1})
    assert "nted" not in f"{job!r} {job.model_dump_json()}"


def test_a_failed_http_sink_fails_the_run_once_the_results_are_stored(griffin, receiver):
    receiver.statuses = [400]
    with pytest.raises(StoreError, match=r"sink at http://127.0.0.1:\d+/m failed: it answered 400"):
        griffin.run(sending(griffin, f"http://a:b@127.0.0.1:{receiver.server_port}/m?key=c"))
    with open_store(None) as store:
        assert [result.status for result in store.history("job", "rule")] == ["healthy"]
    with pytest.raises(StoreError, match="no answer"):
        griffin.run(sending(griffin, f"http://127.0.0.1:{free_port()}", retry=0))


@pytest.mark.slow
def test_a_search_server_indexes_the_document(griffin, opensearch_url):
    griffin.run(sending(griffin, f"{opensearch_url}/sunk/_doc?refresh=true"))
    [hit] = urllib3.request("GET", f"{opensearch_url}/sunk/_search").json()["hits"]["hits"]
    assert hit["_source"]["value"] == {"n": 1}


def test_record_files_overflow_up_to_a_limit(griffin):
    env = griffin.env(**{"max.persist.lines": 5, "max.lines.per.file": 2})
    src = griffin.table("src", {"id": list(range(9))})
    griffin.run(griffin.load([src], measures=[filled(out=RECORD)], env=env))
    sizes = {name: len(rows) for name, rows in griffin.records().items()}
    assert sizes == {"filled": 2, "filled.1": 2, "filled.2": 1}
    assert "_METRICS" not in griffin.files()


def test_a_failed_hdfs_sink_is_an_error(griffin):
    griffin.lake.text("out", "a file, where a folder is needed")
    [line] = griffin.measures([griffin.table("src", {"id": [1]})], filled())
    assert line["status"] == "error"
    assert "the hdfs sink failed" in line["reasons"][0]


def test_the_console_shows_only_the_records_that_were_asked_for(griffin, capsys, caplog):
    src = griffin.table("src", {"id": [None], "a": ["private"], "b": ["wanted"]})
    rules = [dsl("completeness", "id, a", "a"), dsl("completeness", "id, b", out=METRIC + RECORD)]
    env = griffin.env({"name": "log", "type": "console"})
    lines = griffin.run(griffin.load([src], rules=rules, env=env, sinks=["log"]))
    out, err = capsys.readouterr()
    assert '"incomplete": 1' in err + caplog.text
    assert "wanted" in err
    assert "private" not in err + caplog.text
    assert "wanted" not in f"{out} {lines}"


def test_sinks_with_no_names_are_chosen_by_type(griffin):
    sinks = [{"type": "log"}, {"type": "es", "config": {"api": "http://127.0.0.1/x"}}]
    env = griffin.write("old.json", {"spark": {}, "sinks": [*sinks, {"type": "mongo"}]})

    def chosen(*wanted):
        source = connected("file", paths=["x"])
        job = griffin.load([source], measures=[filled()], env=env, sinks=wanted)
        return [sink.type for sink in job.sinks]

    assert chosen("CONSOLE", "unknown") == ["console"]
    assert chosen("unknown") == ["http"]
    with pytest.raises(InputError, match="the 'mongo' sink is not supported; read the metrics"):
        chosen("mongodb")


@pytest.mark.slow
def test_rules_and_the_hdfs_sink_over_spark_connect(griffin, monkeypatch):
    on_own_disk = "spark.sql.artifact.copyFromLocalToFs.allowDestLocal true"
    griffin.lake.text("conf/spark-defaults.conf", on_own_disk)
    monkeypatch.setenv("SPARK_CONF_DIR", str(griffin.folder / "conf"))
    src = griffin.table("src", {"value": ['{"id": 1}', '{"id": 2}']})
    src["connector"]["pre.proc"] = [{"dsl.type": "df-ops", "rule": "from_json"}]
    sources = [src, griffin.table("tgt", {"id": [1]})]
    griffin.lake.text(f"out/job/{TMST}/stale", "{}")
    with (
        connect_server() as port,
        patch.dict(os.environ),
        connect_session(f"sc://127.0.0.1:{port}") as remote,
    ):
        griffin.lake.spark = remote
        line = griffin.rules(
            sources, dsl("accuracy", "abs(src.id) = tgt.id"), spark_sql("SELECT 1 AS n")
        )
    assert (line["value"].get("miss"), line["value"].get("n")) == (1, 1), line["measures"]
    assert griffin.records() == {"__missRecords": [{"id": 2, "__tmst": TMST}]}
    assert "_FINISH" in griffin.files()
