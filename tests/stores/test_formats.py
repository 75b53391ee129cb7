"""What the first version stored stays readable. Never write these fixtures again."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest
import requests

from griffin_airflow.dashboard.cards import Card, Catalog
from griffin_airflow.dashboard.drafts import SavedJob, SavedMeasure
from griffin_airflow.metrics.stores.elasticsearch import ElasticsearchStore
from griffin_airflow.metrics.stores.elasticsearch_client import Server
from griffin_airflow.metrics.stores.sql import SqlStore
from tests.stores.samples import hour, result

FIXTURES = Path(__file__).parents[1] / "fixtures"


def holds(read, written):
    """A later version may add keys, and must keep every value."""
    if isinstance(written, dict):
        return all(holds(read[key], value) for key, value in written.items())
    if isinstance(written, list):
        return all(holds(*pair) for pair in zip(read, written, strict=True))
    return read == written


def check(store, documents):
    found = store.history("orders")
    assert holds([r.model_dump(mode="json") for r in found], list(map(json.loads, documents)))
    assert [r.status for r in found] == ["healthy", "unhealthy", "missing", "warning"]
    assert [r.measuring for r in found] == [True, False, False, False]
    assert store.read("orders", [hour(1)]) == found[1:2]
    assert store.latest() == found[2:]
    assert [p.value for p in store.points("orders", "copied", limit=9)] == [100, 75, None]
    store.write([repaired := result(2, "copied")])
    assert store.latest() == [repaired, found[3]]


def test_a_sqlite_store(tmp_path):
    with closing(sqlite3.connect(tmp_path / "results.db")) as database:
        database.executescript((FIXTURES / "store_1.sql").read_text())
        rows = database.execute("SELECT document FROM griffin_results ORDER BY start_us").fetchall()
    with SqlStore(f"sqlite:///{tmp_path}/results.db") as store:
        check(store, [document for (document,) in rows])


@pytest.mark.slow
def test_an_elasticsearch_index(opensearch_url):
    dump, name = json.loads((FIXTURES / "index_1.json").read_text()), f"test_{uuid4().hex}"
    index = f"{opensearch_url}/{name}"
    requests.put(index, json={"mappings": dump["mappings"]}, timeout=60).raise_for_status()
    for hit in dump["hits"]:
        options = {"version": hit["_version"], "version_type": "external", "refresh": "true"}
        url = f"{index}/_doc/{hit['_id']}"
        requests.put(url, params=options, json=hit["_source"], timeout=60).raise_for_status()
    sources = [hit["_source"] for hit in dump["hits"]]
    with ElasticsearchStore(Server(url=opensearch_url, index=name)) as store:
        check(store, [source["document"] for source in sources if "document" in source])


def test_the_dashboards_variables():
    variables = json.loads((FIXTURES / "variables_1.json").read_text())
    models = [Card, Catalog, SavedMeasure, SavedJob]
    for model, (key, written) in zip(models, variables.items(), strict=True):
        read = model.model_validate_json(json.dumps(written))
        assert holds(read.model_dump(mode="json"), written), key
